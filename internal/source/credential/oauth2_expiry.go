package credential

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"net/http"
	"strconv"
)

// maxTokenAnswer is as much of an answer as x/oauth2 reads.
const maxTokenAnswer = 1 << 20

// wholeSeconds rounds up the expires_in of a token endpoint's answer. x/oauth2 discards an answer that has
// a fraction there, and the rotated refresh token with it.
type wholeSeconds struct{ next http.RoundTripper }

func (t wholeSeconds) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxTokenAnswer))
	_ = response.Body.Close()
	if err != nil {
		return nil, &Error{Message: "the token endpoint's answer broke off", Outage: true}
	}
	body = roundExpiry(body)
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return response, nil
}

func roundExpiry(body []byte) []byte {
	var fields map[string]json.RawMessage
	var given json.Number
	if json.Unmarshal(body, &fields) != nil || json.Unmarshal(fields["expires_in"], &given) != nil {
		return body
	}
	seconds, err := given.Float64()
	if err != nil {
		return body
	}
	fields["expires_in"] = strconv.AppendFloat(nil, math.Ceil(seconds), 'f', 0, 64)
	rounded, _ := json.Marshal(fields) // Every value is valid JSON.
	return rounded
}
