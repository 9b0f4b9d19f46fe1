# Defines rollwright::client, whose messages and stubs are generated at build time so that they
# match the protobuf and gRPC that the engine links.
cmake_minimum_required(VERSION 3.21)
project(rollwright_client LANGUAGES CXX)

option(ROLLWRIGHT_BUILD_EXAMPLE "Build rollwright_example" ${PROJECT_IS_TOP_LEVEL})

if(NOT TARGET gRPC::grpc++)
  # Newer protobuf needs its own config file, and Debian ships none.
  find_package(Protobuf CONFIG QUIET)
  if(NOT Protobuf_FOUND)
    find_package(Protobuf MODULE REQUIRED)
  endif()
  find_package(gRPC CONFIG REQUIRED)
endif()

set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated}")
add_library(rollwright_client STATIC src/client.cc)
add_library(rollwright::client ALIAS rollwright_client)

# Adds to the library the code for each .proto file under `root`.
function(rollwright_generate root)
  file(GLOB_RECURSE protos CONFIGURE_DEPENDS RELATIVE "${root}" "${root}/*.proto")
  list(TRANSFORM protos PREPEND "${root}/" OUTPUT_VARIABLE inputs)
  foreach(proto IN LISTS protos)
    string(REGEX REPLACE "\\.proto$" "" stem "${generated}/${proto}")
    set(outputs "${stem}.pb.cc" "${stem}.pb.h")
    set(stubs)
    file(STRINGS "${root}/${proto}" services REGEX "^service ")
    if(services)
      list(APPEND outputs "${stem}.grpc.pb.cc" "${stem}.grpc.pb.h")
      set(stubs "--grpc_out=${generated}"
                "--plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>")
    endif()
    add_custom_command(
      OUTPUT ${outputs}
      COMMAND protobuf::protoc "-I${root}" "--cpp_out=${generated}" ${stubs} "${root}/${proto}"
      DEPENDS ${inputs} protobuf::protoc
      COMMENT "Generating C++ from ${proto}"
      VERBATIM)
    target_sources(rollwright_client PRIVATE ${outputs})
  endforeach()
endfunction()

file(REAL_PATH "../../protos" api)
rollwright_generate("${api}")
rollwright_generate("${CMAKE_CURRENT_SOURCE_DIR}/src")

target_compile_features(rollwright_client PUBLIC cxx_std_17)
target_include_directories(rollwright_client PUBLIC include)
target_include_directories(rollwright_client SYSTEM PUBLIC "${generated}")
target_link_libraries(rollwright_client PUBLIC gRPC::grpc++ protobuf::libprotobuf)
# Engines load game code as shared libraries.
set_target_properties(rollwright_client PROPERTIES POSITION_INDEPENDENT_CODE ON)

if(ROLLWRIGHT_BUILD_EXAMPLE)
  add_executable(rollwright_example example/attack.cc)
  target_link_libraries(rollwright_example PRIVATE rollwright::client)
endif()
