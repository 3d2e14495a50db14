package ops

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhichSettingsTurnTracesOn(t *testing.T) {
	const collector = "EXPORTER_OTLP_ENDPOINT=http://collector.test "
	for _, c := range []struct{ flag, variables, want, mistake string }{
		{},
		{variables: "EXPORTER_OTLP_PROTOCOL=grpc"},
		{variables: collector, want: overHTTP},
		{variables: "EXPORTER_OTLP_TRACES_ENDPOINT=https://collector.test/spans", want: overHTTP},
		{variables: "TRACES_EXPORTER=console,otlp", want: overHTTP},
		{variables: collector + "EXPORTER_OTLP_PROTOCOL=http/json EXPORTER_OTLP_TRACES_PROTOCOL=grpc", want: overGRPC},
		{variables: collector + "TRACES_EXPORTER=none"},
		{variables: collector + "SDK_DISABLED=TRUE"},
		{flag: "http://collector.test", variables: "SDK_DISABLED=true", want: overHTTP},
		{variables: collector + "TRACES_EXPORTER=zipkin", mistake: "OTEL_TRACES_EXPORTER: use otlp"},
		{variables: collector + "EXPORTER_OTLP_PROTOCOL=http/json", mistake: "OTEL_EXPORTER_OTLP_PROTOCOL: use"},
		{variables: "EXPORTER_OTLP_ENDPOINT=collector.test:4318", mistake: "OTEL_EXPORTER_OTLP_ENDPOINT: write an http"},
		{variables: "EXPORTER_OTLP_ENDPOINT=http://me:key@collector.test", mistake: "OTEL_EXPORTER_OTLP_HEADERS"},
	} {
		environment := map[string]string{}
		for variable := range strings.FieldsSeq(c.variables) {
			name, value, _ := strings.Cut(variable, "=")
			environment["OTEL_"+name] = value
		}
		protocol, err := chooseProtocol(c.flag, func(name string) string { return environment[name] })
		assert.Equal(t, c.want, protocol, c.variables)
		if c.mistake == "" {
			assert.NoError(t, err, c.variables)
		} else {
			assert.ErrorContains(t, err, c.mistake)
		}
	}
}
