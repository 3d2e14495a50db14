package weburl

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOrigin(t *testing.T) {
	for raw, want := range map[string]string{
		"HTTPS://u:p@CI.Example.com:443/a?b#c": "https://ci.example.com",
		"http://a.test:080":                    "http://a.test",
		"http://a.test:443":                    "http://a.test:443",
		"http://[::1]:81/":                     "http://[::1]:81",
		"ftp://a.test":                         "",
		"a.test/x":                             "",
		"http://:80":                           "",
		"http://a.test:70000":                  "",
	} {
		got, err := Origin(raw)
		assert.Equal(t, want, got, raw)
		assert.Equal(t, want == "", err != nil, raw)
	}
}

func TestParams(t *testing.T) {
	for raw, want := range map[string]string{
		"http://a":                     "http://a?k=a%20%26b",
		"http://a?z=%7e+;&flag#k=1":    "http://a?z=%7e+;&flag&k=a%20%26b#k=1",
		"http://a?b=1&%6b=2&kk=3&k=44": "http://a?b=1&k=a%20%26b&kk=3",
	} {
		assert.Equal(t, want, SetParam(raw, "k", "a &b"))
		assert.Equal(t, "a &b", Param(want, "k"))
	}
	assert.Equal(t, "http://a?b=%7e", DropParam("http://a?k=1&b=%7e&k", "k"))
	assert.Equal(t, "http://a", DropParam("http://a?k=1", "k"))
}

func TestNextLink(t *testing.T) {
	for header, want := range map[string]string{
		`</1>; rel=prev, </2?a=1,2;3>; rel="next",`:           "/2?a=1,2;3",
		`</1>; title="a\", </x>; rel=next", </2>; REL = Next`: "/2",
		`</1>; rel="last next"`:                               "/1",
		`</1>; rel=prev; rel=next`:                            "",
		`</1>; rel="next-archive", </2>`:                      "",
		`</1; rel=next`:                                       "",
		``:                                                    "",
	} {
		assert.Equal(t, want, NextLink(header), header)
	}
}

func TestResolveAndDisplay(t *testing.T) {
	got, err := Resolve("https://u:p@a.test:81/x/y?k=1", " ../z?p=%7e#f ")
	assert.NoError(t, err)
	assert.Equal(t, "https://u:p@a.test:81/z?p=%7e#f", got)
	assert.Equal(t, "a.test:81/z", Display(got))
	_, err = Resolve("https://a.test", "/%zz?key=secret")
	assert.EqualError(t, err, "not a valid URL")
}

func TestValidators(t *testing.T) {
	v := NewValidators("http://a/1", `W/"é"`, "")
	assert.True(t, v.AppliesTo("http://a/1"))
	assert.False(t, v.AppliesTo("http://a/2"))
	assert.Equal(t, Validators{}, NewValidators("http://a", "\xff", strings.Repeat("x", 1025)))
}
