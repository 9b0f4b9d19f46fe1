# The plugins are tools of this module, so go.mod pins their versions.
version: v2
managed:
  enabled: true
  override:
    - file_option: go_package_prefix
      value: .
plugins:
  - local: [go, tool, protoc-gen-go]
    out: .
    opt: module=rollwright
  - local: [go, tool, protoc-gen-go-grpc]
    out: .
    opt: module=rollwright
inputs:
  - directory: ../..
