// Makes the calls on standard input through the C++ client. test_drivers.py gives the protocol.

#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>
#include <grpcpp/generic/generic_stub.h>
#include <rollwright/client.h>
#include <rollwright/scene/v1/scene.grpc.pb.h>

#include <cstdlib>
#include <fstream>
#include <future>
#include <iostream>
#include <sstream>

namespace pb = google::protobuf;

std::string Read(const char* path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::unique_ptr<pb::Message> New(const pb::Descriptor* type) {
  return std::unique_ptr<pb::Message>(
      pb::MessageFactory::generated_factory()->GetPrototype(type)->New());
}

std::string Json(const pb::Message& message) {
  std::string json;
  if (!pb::util::MessageToJsonString(message, &json).ok()) std::abort();
  return json;
}

std::string Call(const rollwright::Client& client, const std::string& path,
                 const std::string& json) {
  std::string name = path;
  name[name.find('/')] = '.';
  const auto* method = pb::DescriptorPool::generated_pool()->FindMethodByName(name);
  const auto request = New(method->input_type()), answer = New(method->output_type());
  if (!pb::util::JsonStringToMessage(json, request.get()).ok()) std::abort();

  const auto context = client.NewContext();
  std::promise<grpc::Status> done;
  grpc::TemplatedGenericStub<pb::Message, pb::Message> stub(client.channel());
  stub.UnaryCall(context.get(), "/" + path, {}, request.get(), answer.get(),
                 [&](grpc::Status status) { done.set_value(status); });
  const grpc::Status status = done.get_future().get();
  if (status.ok()) return "{\"answer\":" + Json(*answer) + "}";

  const rollwright::Refusal refusal = rollwright::RefusalOf(status);
  pb::Struct error;
  auto& fields = *error.mutable_fields();
  fields["code"].set_number_value(status.error_code());
  fields["message"].set_string_value(status.error_message());
  fields["field"].set_string_value(refusal.field);
  fields["rule"].set_string_value(refusal.rule);
  return Json(error);
}

int main(int, char** argv) {
  // Links in every game's messages, which the scene's import.
  rollwright::scene::v1::PlayRequest::descriptor();

  rollwright::Options options;
  options.token = argv[2];
  options.ca_pem = Read(argv[3]);
  options.cert_pem = Read(argv[4]);
  options.key_pem = Read(argv[5]);
  if (std::getenv("PLAINTEXT")) options.tls = false;
  const rollwright::Client client(argv[1], options);
  for (std::string path, json; std::cin >> path && std::getline(std::cin, json);) {
    std::cout << Call(client, path, json) << std::endl;
  }
}
