package paging_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestItemsOfXML(t *testing.T) {
	for body, want := range map[string]string{
		`<list><row>a</row><row>b</row></list>`: `["a","b"]`,
		`<list><row id="a"/></list>`:            `[{"@id":"a"}]`,
		`<list><row>a</row></list>`:             `["a"]`,
		`<list/>`:                               `[]`,
		`<list><name>b</name><errors/></list>`:  `[]`,
		`<Error><Code>Denied</Code></Error>`:    `the list is missing`,
		`<list><error>busy</error></list>`:      `the list is missing`,
		`<list><Rows>a</Rows></list>`:           `the list is missing`,
	} {
		r := response.NewReader(source.Response{Status: 200, Body: []byte(body)}, spec.FormatXML)
		if items, err := paging.Items(".list.row", r); err != nil {
			assert.ErrorContains(t, err, want, body)
		} else {
			assert.Equal(t, want, string(jq.Encode(items)), body)
			assert.NotNil(t, items, "an empty list is not an absent one")
		}
		r.Close()
	}
}
