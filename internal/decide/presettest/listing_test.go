package presettest

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/spec"
)

// bucket lists objects that are given as KEY@ETAG.
func bucket(next string, objects ...string) string {
	body := fmt.Sprintf(`<ListBucketResult xmlns="http://s3.amazonaws.com/doc/2006-03-01/"><EncodingType>url</EncodingType><IsTruncated>%t</IsTruncated>`, next != "")
	if next != "" {
		body += "<NextContinuationToken>" + next + "</NextContinuationToken>"
	}
	for _, object := range objects {
		key, tag, _ := strings.Cut(object, "@")
		body += fmt.Sprintf("<Contents><Key>%s</Key><LastModified>2026-01-05T11:00:00.000Z</LastModified><ETag>&quot;%s&quot;</ETag></Contents>", key, tag)
	}
	return body + "</ListBucketResult>"
}

func between(after, before time.Duration) string {
	return fmt.Sprintf("after:%d before:%d", noon().Add(after).Unix(), noon().Add(before).Unix())
}

// listings has the presets for a mailbox and a bucket.
func listings() map[string][]exchange {
	const s3, gmail, month = "encoding-type=url&list-type=2", "maxResults=100&q=", 30 * 24 * time.Hour
	return map[string][]exchange{
		"gmail-messages": {
			{query: gmail + between(-month, 0), body: `{"resultSizeEstimate":0}`},
			{query: gmail + between(-15*time.Minute, time.Minute), status: 403, body: `{"error":{"errors":[{"reason":"dailyLimitExceeded"}]}}`, result: meter.Failed},
			{query: gmail + between(-15*time.Minute, 2*time.Minute), body: `{"resultSizeEstimate":201,"nextPageToken":"07"}`},
			{query: gmail + between(-15*time.Minute, 2*time.Minute) + "&pageToken=07", body: `{"messages":[{"id":"b"},{"id":"a"}],"resultSizeEstimate":2}`, sent: "+a +b"},
			{query: gmail + between(-13*time.Minute, 4*time.Minute), body: `{"messages":[{"id":"c"},{"id":"b"},{"id":"a"}],"resultSizeEstimate":3}`, sent: "+c"},
		},
		"s3-objects": {
			{query: s3, body: bucket("")},
			{query: s3, body: `<Error><Code>InternalError</Code></Error>`, result: meter.Failed},
			{query: s3, body: `<ListAllMyBucketsResult><Buckets/></ListAllMyBucketsResult>`, result: meter.Failed},
			{query: s3, body: bucket("1/x+y=", "007@1", "a+b%2Bc@1"), sent: "+007 +a b+c"},
			{query: s3 + "&continuation-token=1/x+y=", body: bucket("", "%C3%A9@1"), sent: "+é"},
			{query: s3, body: bucket("", "007@2", "a+b%2Bc@1"), sent: "~007"},
		},
	}
}

func TestGmailKeepsTheUsersSearch(t *testing.T) {
	w := watchAt(t, "gmail-messages", home+"?q=from:a+OR+from:b")
	asked, err := url.Parse(new(feed.Cursor).Task(w, noon()).URL)
	require.NoError(t, err)
	assert.Equal(t, "(from:a OR from:b) "+between(-30*24*time.Hour, 0), asked.Query().Get("q"))
}

func TestGmailFetchesAMessageBesideItsList(t *testing.T) {
	scope := jq.NewScope(0, nil, "")
	defer scope.Close()
	reference, _, err := scope.Optional(watchOf(t, "gmail-messages").Expand.URL, map[string]any{"id": "../a"})
	require.NoError(t, err)
	assert.Equal(t, "messages/..%2Fa", reference)
}

func TestAnEmptyBucketCountsTowardsDeletions(t *testing.T) {
	written := spec.Watch{Endpoint: spec.Endpoint{URL: home, Preset: "s3-objects"}, Store: true, Changes: []spec.Change{spec.ChangeDeleted}}
	require.NoError(t, written.Validate())
	w := new(written.WithDefaults())
	_, page := feed.Read(w, new(feed.Cursor).Task(w, noon()), exchange{body: bucket("")}.response(w.URL), noon())
	require.NotNil(t, page)
	assert.False(t, page.NoList)
}
