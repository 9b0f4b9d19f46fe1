"""Serves the calls in `catalog` over gRPC and HTTP. May import any layer but `cli`.

`server` runs the two listeners, `grpc_port` and `http_port`. Each hands its calls to `dispatch`,
the one path through access, overload, deadlines, errors and the `journal`.

This file and `json_codec` load no network library, so that commands can use them cheaply.
"""
