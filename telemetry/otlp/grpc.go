package otlp

import (
	"context"
	"crypto/tls"
	"fmt"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/mcpcert/mcpcert/telemetry/shipper"
)

const exportMethod = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"

type grpcClient struct {
	*target
	*grpc.ClientConn
}

func newGRPCClient(t *target, config *tls.Config) (*grpcClient, error) {
	security := insecure.NewCredentials()
	if t.url.Scheme == "https" {
		security = credentials.NewTLS(config)
	}
	options := []grpc.CallOption{grpc.ForceCodec(encoded{}), grpc.MaxCallRecvMsgSize(responseLimit)}
	if t.Compression == gzipped {
		options = append(options, grpc.UseCompressor(gzip.Name))
	}
	connection, err := grpc.NewClient("dns:///"+t.hostPort(), grpc.WithTransportCredentials(security),
		grpc.WithUserAgent(t.userAgent), grpc.WithDefaultCallOptions(options...), grpc.WithDisableServiceConfig())
	return &grpcClient{target: t, ClientConn: connection}, err
}

func (c *grpcClient) export(ctx context.Context, request []byte) (response []byte, err error) {
	ctx = metadata.NewOutgoingContext(ctx, metadata.New(c.headers))
	if err := c.Invoke(ctx, exportMethod, request, &response); err != nil {
		return nil, c.failure(status.Convert(err))
	}
	return response, nil
}

func (c *grpcClient) failure(s *status.Status) error {
	err := fmt.Errorf("gRPC %s: %s", s.Code(), c.quote(s.Message()))
	var retry *errdetails.RetryInfo
	for _, detail := range s.Details() {
		if info, ok := detail.(*errdetails.RetryInfo); ok {
			retry = info
		}
	}
	switch s.Code() {
	case codes.Canceled, codes.DeadlineExceeded, codes.Aborted, codes.OutOfRange, codes.Unavailable, codes.DataLoss:
	case codes.ResourceExhausted:
		if retry == nil {
			return refusal{err}
		}
	default:
		return refusal{err}
	}
	if wait := retry.GetRetryDelay().AsDuration(); wait > 0 {
		return &shipper.Throttled{Wait: wait, Cause: err}
	}
	return err
}

// encoded is the codec of messages that are bytes already, so that both transports share their encoding.
type encoded struct{}

func (encoded) Name() string { return "proto" }

func (encoded) Marshal(message any) ([]byte, error) { return message.([]byte), nil }

func (encoded) Unmarshal(data []byte, into any) error {
	*into.(*[]byte) = data
	return nil
}
