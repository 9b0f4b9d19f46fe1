"""Audited sessions: keys, cursors, the audit log, the service and the verifier.

Imports `scene` and the layers below it, and the client's modules that load no gRPC, such as
`rollwright.receipts`, which defines the format.
"""
