// Package rollwright connects the generated clients in its subpackages to a Rollwright server.
package rollwright

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
)

var (
	loopback  = regexp.MustCompile(`^(localhost|127(\.\d+){3}|\[::1\])(:\d+)?$`)
	tokenForm = regexp.MustCompile(`^[!-~]*$`)
)

// Options say how to reach a server. The zero value suits a default `rollwright serve`.
//
// TLS is used with CAFile or TLS, and when a token would leave this machine.
type Options struct {
	// Token is the bearer token, if the server needs one.
	Token string
	// CAFile is the PEM file of the certificate authority to trust, in place of the usual ones.
	CAFile string
	// TLS holds any other TLS settings, such as a client certificate.
	TLS *tls.Config
	// Plaintext lets the token leave this machine without TLS, as inside a service mesh.
	Plaintext bool
}

// Dial returns a connection for any generated client, such as dicev1.NewDiceServiceClient.
// The address is the host and port of the server's gRPC listener. The connection opens at the
// first call, and a call that fails returns an [*Error].
func Dial(address string, options Options, extra ...grpc.DialOption) (*grpc.ClientConn, error) {
	if strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://") {
		return nil, errors.New("the address is the gRPC host and port, such as localhost:50051")
	}
	options.Token = strings.TrimSpace(options.Token)
	if !tokenForm.MatchString(options.Token) {
		return nil, errors.New("a token is ASCII with no spaces")
	}
	transport, err := options.transport(address)
	if err != nil {
		return nil, err
	}
	return grpc.NewClient(address, append([]grpc.DialOption{
		grpc.WithTransportCredentials(transport),
		grpc.WithChainUnaryInterceptor(options.intercept),
		grpc.WithDefaultServiceConfig(`{"loadBalancingConfig": [{"round_robin": {}}]}`),
		// Looking for a service config in DNS can stall the first call for seconds.
		grpc.WithDisableServiceConfig(),
	}, extra...)...)
}

func (o Options) transport(address string) (credentials.TransportCredentials, error) {
	if o.CAFile == "" && o.TLS == nil {
		if o.Token == "" || o.Plaintext || loopback.MatchString(address) {
			return insecure.NewCredentials(), nil
		}
	} else if o.Plaintext {
		return nil, errors.New("the Plaintext option does not go with CAFile or TLS")
	}
	config := &tls.Config{}
	if o.TLS != nil {
		config = o.TLS.Clone()
	}
	if o.CAFile != "" {
		pem, err := os.ReadFile(o.CAFile)
		if err != nil {
			return nil, fmt.Errorf("cannot read the CA: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate", o.CAFile)
		}
	}
	return credentials.NewTLS(config), nil
}

func (o Options) intercept(
	ctx context.Context, method string, request, answer any,
	conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption,
) error {
	if o.Token != "" {
		ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+o.Token)
	}
	var trailer metadata.MD
	options = append([]grpc.CallOption{grpc.Trailer(&trailer)}, options...)
	if err := invoke(ctx, method, request, answer, conn, options...); err != nil {
		return newError(err, trailer)
	}
	return nil
}
