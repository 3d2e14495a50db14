package connect

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
)

const (
	// workflowTaskTimeout is Temporal's default.
	workflowTaskTimeout = 10 * time.Second
	codecTimeout        = workflowTaskTimeout / 2
)

// useCodec sends a client's payloads through a codec server. The SDK's own setup for that is not meant for a worker: it has
// no timeout, and a run whose payload it cannot decode goes on as if the payload were bad.
func useCodec(options *client.Options, settings *envconfig.ClientConfigCodec) error {
	if settings == nil || settings.Endpoint == "" {
		return nil
	}
	if endpoint, err := url.Parse(settings.Endpoint); err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return exit.Usagef("the codec's endpoint (TEMPORAL_CODEC_ENDPOINT) must be an http or https URL")
	}
	namespace := options.Namespace
	codec := remoteCodec{name: weburl.Display(settings.Endpoint), remote: converter.NewRemotePayloadCodec(converter.RemotePayloadCodecOptions{
		Endpoint: strings.TrimSuffix(settings.Endpoint, "/"),
		Client:   http.Client{Timeout: codecTimeout},
		ModifyRequest: func(request *http.Request) error {
			request.Header.Set("X-Namespace", namespace)
			if settings.Auth != "" {
				request.Header.Set("Authorization", settings.Auth)
			}
			return nil
		},
	})}
	options.DataConverter = newCodecConverter(codec)
	// By default an error's details bypass the codec, and under fail_workflow they are the receipt.
	options.FailureConverter = temporal.NewDefaultFailureConverter(temporal.DefaultFailureConverterOptions{DataConverter: options.DataConverter})
	return nil
}

// remoteCodec is a codec server whose errors name it.
type remoteCodec struct {
	remote converter.PayloadCodec
	name   string
	// inWorkflow makes an error a panic, which fails only the workflow task. Temporal tries that again.
	inWorkflow bool
}

func (c remoteCodec) Encode(payloads []*commonpb.Payload) ([]*commonpb.Payload, error) {
	return c.checked(c.remote.Encode(payloads))
}

func (c remoteCodec) Decode(payloads []*commonpb.Payload) ([]*commonpb.Payload, error) {
	return c.checked(c.remote.Decode(payloads))
}

func (c remoteCodec) checked(payloads []*commonpb.Payload, err error) ([]*commonpb.Payload, error) {
	if err == nil {
		return payloads, nil
	}
	err = fmt.Errorf("the codec at %s: %s", c.name, text.Clip(text.Line(err.Error()), 300))
	if c.inWorkflow {
		panic(err)
	}
	return nil, err
}

// codecConverter tells its codec when a workflow is using it.
type codecConverter struct {
	converter.DataConverter
	codec remoteCodec
}

var _ workflow.ContextAware = codecConverter{}

func newCodecConverter(codec remoteCodec) codecConverter {
	return codecConverter{converter.NewCodecDataConverter(converter.GetDefaultDataConverter(), codec), codec}
}

func (c codecConverter) WithWorkflowContext(workflow.Context) converter.DataConverter {
	c.codec.inWorkflow = true
	return newCodecConverter(c.codec)
}

func (c codecConverter) WithContext(context.Context) converter.DataConverter {
	c.codec.inWorkflow = false
	return newCodecConverter(c.codec)
}

// noCodec is the converter of a client that has no codec. It names the setting when a payload turns out to need one.
type noCodec struct {
	converter.DataConverter
	advice string
}

func withoutCodec(t Target) noCodec {
	advice := "give every worker and command the same codec server, with TEMPORAL_CODEC_ENDPOINT or a profile's codec"
	if t.External == nil {
		advice = "the built-in engine's worker uses no codec, so leave TEMPORAL_CODEC_ENDPOINT unset"
	}
	return noCodec{converter.GetDefaultDataConverter(), advice}
}

func (c noCodec) FromPayload(payload *commonpb.Payload, value any) error {
	return c.advise(c.DataConverter.FromPayload(payload, value))
}

func (c noCodec) FromPayloads(payloads *commonpb.Payloads, values ...any) error {
	return c.advise(c.DataConverter.FromPayloads(payloads, values...))
}

// advise does not wrap the error, because Temporal repeats the text of each one in a chain.
func (c noCodec) advise(err error) error {
	if errors.Is(err, converter.ErrEncodingIsNotSupported) {
		return fmt.Errorf("%v; %s", err, c.advice)
	}
	return err
}
