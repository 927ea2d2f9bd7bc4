package settings

import (
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
)

func TestTheSitesAddressFollowsTheSettings(t *testing.T) {
	parse := func(lines string) (Settings, error) {
		return Parse(File, strings.NewReader("domain = 'a.example'\nhostname = 'ums.a.example'\n[web]\n"+lines))
	}
	for lines, want := range map[string]wire.Site{
		"listen = '[::1]:8080'":                         "http://[::1]:8080",
		"listen = ':80'":                                "http://ums.a.example",
		"listen = '127.0.0.1:8080'\nplain = true":       "https://ums.a.example",
		"listen = ':443'\n[tls]\nacme = true":           "https://ums.a.example",
		"listen = ':8443'\n[tls]\nacme = true":          "https://ums.a.example:8443",
		"listen = ':80'\nurl = 'https://blog.example/'": "https://blog.example",
	} {
		s := check.Must(parse(lines))(t)
		check.Equal(t, lines, s.Site(int(s.Web.Listen.Port())), want)
	}
	for _, bad := range []string{"blog.example", "https://blog.example/notes", "ftp://blog.example", "https://me@blog.example"} {
		if _, err := parse("url = '" + bad + "'"); err == nil || !strings.Contains(err.Error(), "write one like https://") {
			t.Errorf("%s gives %v", bad, err)
		}
	}
}
