package credential

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/sync/singleflight"
)

const (
	tokenTimeout = 30 * time.Second
	// A token is renewed this long before it expires, or after four fifths of a short life.
	renewalLead = time.Minute
	// renewalRetry is the gap between early renewals while the token endpoint is down.
	renewalRetry = 5 * time.Second
)

// OAuth2Client describes a client-credentials grant or, with RefreshFile, a refresh-token grant.
type OAuth2Client struct {
	TokenURL, ID string
	Secret       Secret
	Scopes       []string
	Params       url.Values
	// RefreshFile holds the refresh token, and is rewritten when that rotates.
	RefreshFile string
	// Grants, if set, shares the rotation with other workers.
	Grants GrantStore
}

// request is what an access token is asked for with, apart from secrets. It is stored in a Grant.
func (c OAuth2Client) request() string {
	return fmt.Sprintf("%q %q %q %s", c.TokenURL, c.ID, c.Scopes, c.Params.Encode())
}

// OAuth2 returns the secret that is a client's access token. One is fetched at a time, over the
// transport that WithTransport put in the context.
func OAuth2(client OAuth2Client) Secret {
	if client.Grants == nil {
		client.Grants = noStore{}
	}
	return &accessToken{client: client, now: time.Now, rotation: new(rotation)}
}

// WithTransport says how token requests are sent. An *Error from the transport is passed on as it is.
func WithTransport(ctx context.Context, transport http.RoundTripper) context.Context {
	// A redirect would take the client's secret to a place that the config does not name.
	noRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: wholeSeconds{transport}, CheckRedirect: noRedirect})
}

type accessToken struct {
	client OAuth2Client
	now    func() time.Time

	// Only the fetch that is running uses these.
	style         oauth2.AuthStyle // This is how the server accepted the client's secret before.
	refusedSecret string

	*rotation
	awaitsStore atomic.Bool

	mu               sync.Mutex
	value            string
	rejected         string    // This is the last value that a server refused, which the store may still hold.
	renewAt, expires time.Time // Both are zero if the server gave no lifetime.
	running          singleflight.Group
}

func (a *accessToken) Read(ctx context.Context, rejected string) (string, error) {
	a.mu.Lock()
	if rejected != "" && a.value == rejected {
		a.value, a.rejected = "", rejected
	}
	if value := a.value; value != "" && (a.renewAt.IsZero() || a.now().Before(a.renewAt)) {
		a.mu.Unlock()
		return value, nil
	}
	// Other callers may be waiting for the same token, so this one's context must not cancel the request.
	rejected = a.rejected
	result := a.running.DoChan("", func() (any, error) { return a.refresh(context.WithoutCancel(ctx), rejected) })
	a.mu.Unlock()
	value, err := await(ctx, result, "the token endpoint has not answered")
	if err != nil && ctx.Err() != nil && a.awaitsStore.Load() {
		err = &Error{Message: "another worker's refresh of the token has not finished, or the store has not answered", Outage: true}
	}
	return value, err
}

func (a *accessToken) refresh(ctx context.Context, rejected string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, tokenTimeout)
	defer cancel()
	value, life, err := a.fetch(ctx, rejected)

	a.mu.Lock()
	defer a.mu.Unlock()
	switch now := a.now(); {
	case err == nil && life == 0:
		a.value, a.renewAt, a.expires = value, time.Time{}, time.Time{}
	case err == nil:
		a.value = value
		a.renewAt, a.expires = lifetime(now, life)
	case a.value != "" && now.Before(a.expires): // The old token is still valid.
		value, err, a.renewAt = a.value, nil, now.Add(min(renewalRetry, a.expires.Sub(now)))
	}
	return value, err
}

func lifetime(now time.Time, life time.Duration) (renewAt, expires time.Time) {
	return now.Add(life - min(renewalLead, life/5)), now.Add(life)
}

func (a *accessToken) fetch(ctx context.Context, rejected string) (value string, life time.Duration, err error) {
	if a.client.RefreshFile != "" {
		return a.rotate(ctx, rejected)
	}
	token, err := a.ask(ctx, "")
	if err != nil {
		return "", 0, err
	}
	if !token.Expiry.IsZero() {
		life = time.Until(token.Expiry)
	}
	value, err = clean("the access token", token.AccessToken)
	return value, life, err
}

// ask asks for a token. It chooses how to send the client's secret itself, because x/oauth2's own
// detection asks a second time after any error, even an outage.
func (a *accessToken) ask(ctx context.Context, refreshToken string) (*oauth2.Token, error) {
	secret, err := a.client.Secret.Read(ctx, a.refusedSecret)
	if err != nil {
		return nil, err
	}
	config := clientcredentials.Config{
		TokenURL: a.client.TokenURL, ClientID: a.client.ID, ClientSecret: secret,
		Scopes: a.client.Scopes, EndpointParams: a.client.Params, AuthStyle: a.style,
	}
	if refreshToken != "" { // x/oauth2's own refresh sends neither scopes nor parameters.
		config.EndpointParams = url.Values{"grant_type": {"refresh_token"}, "refresh_token": {refreshToken}}
		maps.Copy(config.EndpointParams, a.client.Params)
	}
	if secret == "" { // A public client names itself in the body.
		a.style, config.AuthStyle = oauth2.AuthStyleInParams, oauth2.AuthStyleInParams
	}
	if a.style == oauth2.AuthStyleAutoDetect {
		config.AuthStyle = oauth2.AuthStyleInHeader
	}
	token, err := config.Token(ctx)
	if a.style == oauth2.AuthStyleAutoDetect && rejectsClient(err) {
		config.AuthStyle = oauth2.AuthStyleInParams
		token, err = config.Token(ctx)
	}
	if rejectsClient(err) {
		a.refusedSecret = secret
	}
	if refreshToken != "" && rejectsGrant(err) {
		return nil, &Error{Message: "the refresh token is expired, revoked or already used (invalid_grant); authorise again, and put the new token in " + a.client.RefreshFile}
	}
	if err != nil {
		return nil, tokenError(err)
	}
	a.style, a.refusedSecret = config.AuthStyle, ""
	return token, nil
}

func rejectsGrant(err error) bool {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	// GitHub has a code of its own, which it sends with a 200.
	return ok && (refusal.ErrorCode == "invalid_grant" || refusal.ErrorCode == "bad_refresh_token") && !isOutage(refusal)
}

func rejectsClient(err error) bool {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok || isOutage(refusal) || rejectsGrant(err) {
		return false
	}
	status := refusal.Response.StatusCode
	return slices.Contains([]string{"invalid_client", "invalid_request", "unauthorized_client"}, refusal.ErrorCode) ||
		status == http.StatusUnauthorized || status == http.StatusBadRequest && refusal.ErrorCode == ""
}

func isOutage(refusal *oauth2.RetrieveError) bool {
	status := refusal.Response.StatusCode
	return status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout ||
		refusal.ErrorCode == "temporarily_unavailable" || refusal.ErrorCode == "server_error"
}

// tokenError repeats none of the server's own words, which may quote the secret.
func tokenError(err error) *Error {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure
	}
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return &Error{Message: "the token endpoint's answer holds no access token; check token_url"}
	}
	message := fmt.Sprintf("the token endpoint answered HTTP %d", refusal.Response.StatusCode)
	switch code := refusal.ErrorCode; code {
	case "invalid_request", "invalid_client", "invalid_grant", "unauthorized_client", "unsupported_grant_type",
		"invalid_scope", "invalid_target", "access_denied", "temporarily_unavailable", "server_error", "incorrect_client_credentials":
		message += " (" + code + ")"
	default:
		if refusal.Response.StatusCode/100 == 2 {
			message += " with an error in place of a token"
		}
	}
	if refusal.Response.StatusCode/100 == 3 {
		message += "; a redirect is not followed, so give the final token_url"
	}
	return &Error{Message: message, Outage: isOutage(refusal)}
}
