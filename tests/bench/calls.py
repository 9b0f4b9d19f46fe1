"""Every call through every interface, as a share of do-nothing grpcio's rate on its request.

The Python client calls one at a time, so its baseline is a bare grpcio stub doing the same.
"""

from statistics import median

import grpc

from rollwright import Client
from tests.bench import samples
from tests.bench.rig import path_of, rig, seconds

INTERFACES = ["grpc", "binary", "json", "client"]
SECONDS_A_LOAD = 0.12


def short_name(request):
    return path_of(request).removeprefix("/rollwright.").replace(".v1.", " ")


def ratios(servers, client, bare_channel, request):
    bare = bare_channel.unary_unary(path_of(request), type(request).SerializeToString)
    once = min(seconds(lambda: client.call(request)) for _ in range(3))
    calls = max(int(SECONDS_A_LOAD / once), 4)

    def through(interface):
        if interface == "client":
            theirs = seconds(lambda: [bare(request) for _ in range(calls // 3)])
            return theirs / seconds(lambda: [client.call(request) for _ in range(calls // 3)])
        ours = servers.ours(interface, request, calls * 2).rate
        return ours / servers.empty_grpc(request, calls * 2).rate

    return {each: median(through(each) for _ in range(3)) for each in INTERFACES}


def run():
    figures = []
    with (
        rig() as servers,
        Client(servers.server.grpc_address) as client,
        grpc.insecure_channel(servers.grpcio_url.removeprefix("http://")) as bare_channel,
    ):
        groups = {
            "ordinary": samples.ordinary().values(),
            "large": samples.large().values(),
            "outsize": samples.outsize(),
            "other": samples.other_services(client),
        }
        for size, requests in groups.items():
            print(f"{size + ' input':<50}", *(f"{each:>7}" for each in INTERFACES))
            rows = {}
            for request in requests:
                rows[short_name(request)] = row = ratios(servers, client, bare_channel, request)
                print(f"{short_name(request):<50}", *(f"{x:>7.3f}" for x in row.values()))
            print()
            for interface in INTERFACES if size in ("ordinary", "large") else ():
                column = {name: row[interface] for name, row in rows.items()}
                worst = min(column, key=column.get)
                target = "at least 0.60" if (size, interface) == ("ordinary", "grpc") else ""
                figures.append((f"{size}, {interface}: median", median(column.values()), ""))
                figures.append((f"{size}, {interface}: worst, {worst}", column[worst], target))
    return figures
