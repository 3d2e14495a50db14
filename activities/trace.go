package activities

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
	"go.temporal.io/sdk/activity"

	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source"
)

// traced returns a source that makes a span for each request, or the source itself if provider is nil.
func traced(s source.Source, provider trace.TracerProvider) source.Source {
	if provider == nil {
		return s
	}
	return tracedSource{s, provider.Tracer("github.com/pollkeeper/pollkeeper")}
}

// tracedSource puts no header, body, user or query in a span, as any of them may hold a secret.
type tracedSource struct {
	source.Source
	tracer trace.Tracer
}

func (s tracedSource) Do(ctx context.Context, request source.Request) (source.Response, *source.Error) {
	name, attributes := describeRequest(request)
	attributes = append(attributes, attribute.String("pollkeeper.id", activity.GetInfo(ctx).WorkflowExecution.ID))
	ctx, span := s.tracer.Start(ctx, name, trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(attributes...))
	defer span.End()

	response, err := s.Source.Do(ctx, request)
	switch status := response.HTTPStatus(); {
	case err != nil && !err.Sent:
		markFailed(span, "not_sent", err.Message)
	case err != nil:
		markFailed(span, "no_response", err.Message)
	case status != 0:
		if span.SetAttributes(attribute.Int("http.response.status_code", status)); status >= http.StatusBadRequest {
			markFailed(span, strconv.Itoa(status), "")
		}
	}
	return response, err
}

// describeRequest returns a span's name and attributes. Those that OpenTelemetry has names for go by them.
func describeRequest(request source.Request) (name string, attributes []attribute.KeyValue) {
	origin, _ := weburl.AddressOrigin(request.URL) // the source refuses a URL that has none
	name, address := weburl.Scheme(request.URL), weburl.Display(request.URL)
	if !weburl.IsCheck(request.URL) {
		name, address = cmp.Or(request.Method, http.MethodGet), name+"://"+address
		attributes = append(attributes, attribute.String("http.request.method", name))
	}
	return name, append(attributes, attribute.String("url.full", validText(address)), attribute.String("pollkeeper.origin", validText(origin)))
}

func markFailed(span trace.Span, errorType, message string) {
	span.SetAttributes(attribute.String("error.type", errorType))
	span.SetStatus(codes.Error, validText(weburl.Scrub(message)))
}

// validText drops what is not UTF-8, which would make an exporter lose a whole batch of spans.
func validText(text string) string { return strings.ToValidUTF8(text, "") }
