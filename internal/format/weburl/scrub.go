package weburl

import "regexp"

var urlSecrets = regexp.MustCompile(`(://)(?:[^\s/?"]*@)?([^\s?"]*)(?:\?[^\s"]*)?`)

// Scrub drops the user, password and query of each URL in a message.
func Scrub(message string) string { return urlSecrets.ReplaceAllString(message, "$1$2") }
