package safehtml

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

// split returns an address's scheme, in lower case, and the rest. Like a browser, it
// drops tabs and line ends.
func split(address string) (scheme, rest string) {
	address = strings.TrimSpace(unbroken.Replace(address))
	if strings.HasPrefix(address, "//") {
		return "https", address
	}
	scheme, rest, _ = strings.Cut(address, ":")
	return strings.ToLower(scheme), rest
}

var (
	unbroken    = strings.NewReplacer("\t", "", "\r", "", "\n", "")
	dataPicture = regexp.MustCompile(`^image/(?:png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]+$`)
)

// hostOf returns that in the rest of a web address. Without two slashes and a host, a
// browser would take the address for one of this site.
func hostOf(rest string) string {
	host, ok := strings.CutPrefix(rest, "//")
	if end := strings.IndexAny(host, `/?#\`); end >= 0 {
		host = host[:end]
	}
	if !ok {
		return ""
	}
	return host[strings.LastIndexByte(host, '@')+1:]
}

// nameOf leaves out a host's port, as a browser does in choosing which cookies to send.
func nameOf(host string) string { return (&url.URL{Host: host}).Hostname() }

// link returns where a link may lead, or "".
func link(address string) string {
	scheme, rest := split(address)
	if scheme == "mailto" || (scheme == "http" || scheme == "https") && hostOf(rest) != "" {
		return scheme + ":" + rest
	}
	return ""
}

// picture returns where one may be fetched, or "". The result needs no escaping in CSS.
func (c *cleaner) picture(address string) string {
	c.Designed = true
	switch scheme, rest := split(address); scheme {
	case "cid":
		if id, err := url.PathUnescape(rest); err == nil { // RFC 2392
			rest = id
		}
		return c.pictures.Enclosed(rest)
	case "data":
		if rest = strings.Replace(strings.ReplaceAll(rest, " ", ""), "image/jpg;", "image/jpeg;", 1); dataPicture.MatchString(rest) {
			return "data:" + rest
		}
	case "http", "https":
		if host := hostOf(rest); host == "" || strings.EqualFold(nameOf(host), nameOf(c.pictures.Own)) {
			break
		}
		if c.Remote = true; c.pictures.Remote {
			return scheme + ":" + escape(rest)
		}
	}
	return ""
}

func escape(address string) string {
	var out strings.Builder
	for _, b := range []byte(address) {
		if b <= ' ' || b == 0x7f || strings.IndexByte(`"'()<>\{}*`, b) >= 0 {
			fmt.Fprintf(&out, "%%%02X", b)
		} else {
			out.WriteByte(b)
		}
	}
	return out.String()
}
