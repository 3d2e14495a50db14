package weburl

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// An address is what a run polls: an http or https URL, the URL of a port or a file, or a check's name after CheckPrefix.
// Only a spec may give one of the latter kinds, so a URL from a server goes through [Origin], which refuses them.

// CheckPrefix starts the address of a check that the worker's config names.
const CheckPrefix = "check:"

var checkName = regexp.MustCompile(`^[\w.-]{1,100}$`)

// IsCheckName reports whether a check may have this name.
func IsCheckName(name string) bool { return checkName.MatchString(name) }

// defaultPorts has the schemes of ports. One that has no usual port has "".
var defaultPorts = map[string]string{"tcp": "", "postgres": "5432", "postgresql": "5432", "redis": "6379", "grpc": "", "grpcs": "443"}

// Scheme returns what comes before an address's first colon, in lower case, or "" if it has no colon.
func Scheme(address string) string {
	scheme, _, found := strings.Cut(address, ":")
	if !found {
		return ""
	}
	return strings.ToLower(scheme)
}

// IsPortOrFile reports whether an address is of a kind that is only ready or not, and has no body.
func IsPortOrFile(address string) bool {
	_, isPort := defaultPorts[Scheme(address)]
	return isPort || Scheme(address) == "file"
}

// IsCheck reports whether an address is that of a port, a file or a named check, which HTTP has no part in.
func IsCheck(address string) bool {
	return IsPortOrFile(address) || strings.HasPrefix(address, CheckPrefix)
}

// AddressOrigin is [Origin] for any address. A port's origin always has the port's number, all files have one origin, and
// a named check is its own.
func AddressOrigin(address string) (string, error) {
	switch scheme := Scheme(address); {
	case !IsCheck(address):
		return Origin(address)
	case !IsPortOrFile(address):
		return address, nil
	case scheme == "file":
		return "file://", nil
	default:
		hostPort, err := HostPort(address)
		if err != nil {
			return "", err
		}
		return strings.Replace(scheme, "postgresql", "postgres", 1) + "://" + strings.ReplaceAll(hostPort, "%", "%25"), nil
	}
}

// FilePath returns the path in a file URL, or "" for any other address.
func FilePath(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "file" {
		return ""
	}
	if rest := strings.TrimPrefix(u.Path, "/"); filepath.VolumeName(rest) != "" { // as in file:///C:/ready
		return filepath.FromSlash(rest)
	}
	return filepath.FromSlash(u.Path)
}

// HostPort returns what to dial for the URL of a port.
func HostPort(address string) (string, error) {
	u, err := url.Parse(address)
	if err != nil {
		return "", errMalformed
	}
	if u.Hostname() == "" {
		return "", errors.New("the URL has no host")
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), defaultPorts[u.Scheme]), 10, 16)
	if err != nil || port == 0 {
		return "", errors.New("the URL needs a port from 1 to 65535")
	}
	return net.JoinHostPort(strings.ToLower(u.Hostname()), strconv.FormatUint(port, 10)), nil
}
