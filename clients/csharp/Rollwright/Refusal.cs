using Google.Rpc;
using Grpc.Core;

namespace Rollwright;

/// <summary>What a failed call holds besides its code and message.</summary>
public static class Refusal
{
    /// <summary>The path of the request field at fault, or "".</summary>
    public static string Field(this RpcException error) => Fact(error, "field");

    /// <summary>The id of the rule that forbids the action, or "".</summary>
    public static string Rule(this RpcException error) => Fact(error, "rule");

    private static string Fact(RpcException error, string name)
    {
        var info = error.GetRpcStatus()?.GetDetail<ErrorInfo>();
        return info != null && info.Metadata.TryGetValue(name, out var fact) ? fact : "";
    }
}
