// Package sigv4 signs requests for AWS. Only programs import it, so that the library links no cloud SDK.
package sigv4

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/encoding/httpbinding"

	"github.com/pollkeeper/pollkeeper/internal/source/credential"
)

// reloadEvery is how long AWS's config is kept. The SDK never reads its files again, though the keys in them are rotated.
const reloadEvery = time.Minute

// loader keeps AWS's config for a while, and never a failure to load it.
type loader struct {
	region string

	mu     sync.Mutex
	config aws.Config
	until  time.Time
}

func (l *loader) load(ctx context.Context, now time.Time) (aws.Config, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !now.Before(l.until) {
		loaded, err := config.LoadDefaultConfig(ctx, config.WithRegion(l.region))
		if err != nil {
			return loaded, err
		}
		l.config, l.until = loaded, now.Add(reloadEvery)
	}
	return l.config, nil
}

// Signer returns the Sign function of a credential. It looks for AWS's credentials when it is called.
func Signer(service, region string) func(*http.Request, []byte) error {
	configs := &loader{region: region}
	s3 := service == "s3" || service == "s3-object-lambda" || service == "s3-outposts"
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = s3 })
	return func(request *http.Request, body []byte) error {
		// The SDK's errors are left out, since they may quote what a credential_process printed.
		loaded, err := configs.load(request.Context(), time.Now())
		if err != nil {
			return &credential.Error{Message: "cannot load AWS's config; check AWS_PROFILE and the files in ~/.aws"}
		}
		keys, err := loaded.Credentials.Retrieve(request.Context())
		if err != nil {
			return &credential.Error{Outage: true, Message: "AWS's credential chain gave no keys; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or give the machine a role"}
		}
		// The signer rewrites the query from its parsed form, and would drop a parameter that does not parse.
		request.URL.RawQuery = strings.ReplaceAll(request.URL.RawQuery, ";", "%3B")
		if _, err := url.ParseQuery(request.URL.RawQuery); err != nil {
			return &credential.Error{Message: "cannot sign a query that has a stray %; write it as %25"}
		}
		if s3 { // S3 checks the signature against its own escaping of the key.
			request.URL.RawPath = httpbinding.EscapePath(request.URL.Path, false)
		}
		sum := sha256.Sum256(body)
		hash := hex.EncodeToString(sum[:])
		if s3 || service == "aoss" || service == "glacier" {
			request.Header.Set("X-Amz-Content-Sha256", hash)
		}
		return signer.SignHTTP(request.Context(), keys, request, hash, service, region, time.Now())
	}
}
