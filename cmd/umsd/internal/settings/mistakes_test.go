package settings

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"example.org/ums/ta/discover"
)

// Each mistake is on the last line of a file that starts with its domain.
var mistakes = map[string]string{
	"[directory]\nreplicas = 0":                                 `must be from 1 to 9`,
	"[directory]\nreplicas = '3'":                               `write it like replicas = 3`,
	"[directory]\nwrite_quorum = 4":                             `must be from 1 to N`,
	"[directory]\noffer_mirror = '9 KiB'":                       `offer_mirror must be at least 1.0 MiB`,
	"[directory]\noffer_mirror = 20":                            `write it like offer_mirror = "20 GiB"`,
	"[directory]\noffer_mirror = '1 GiB'\noffer_each = '2 GiB'": `offer_each is more than is offered in all`,
	"[directory]\nread_quorum = 1":                              `together must be more than N`,
	"[directory]\nsize = '100 KiB'":                             `size must be at least 1.0 MiB`,

	`qouta = "1 GiB"`:                  `there is no setting "qouta"`,
	`[webb]`:                           `there is no setting "webb"`,
	`enabled = false`:                  `under [discovery]`,
	"[web]\nquota = '1 GiB'":           `above the first [section]`,
	`domain = "b.example"`:             `already defined`,
	`quota = "lots"`:                   `"lots" is not a size`,
	`quota = "1,5 GiB"`:                `"1,5 GiB" is not a size`,
	`quota = 10`:                       `write it like quota = "10 GiB"`,
	`quota = 10 GiB`:                   `write it like quota = "10 GiB"`,
	`quota = "1 GiB`:                   `write it like quota = "10 GiB"`,
	`quota = “1 GiB”`:                  `curly quotes`,
	"quota =\u00a0'1 GiB'":             `no-break space`,
	"# Caf\xe9":                        `save the file as UTF-8`,
	`cache = true`:                     `the wrong kind of value`,
	`headroom = 1.5`:                   `the wrong kind of value`,
	`listen = 4642`:                    `write it like listen = ":4642"`,
	`listen = {}`:                      `the wrong kind of value`,
	`listen = "localhost"`:             `"localhost" is not an address to listen on`,
	`listen = ":70000"`:                `":70000" is not an address to listen on`,
	`advertise = "a.example:1"`:        `write it like advertise = [`,
	`advertise = [1]`:                  `the wrong kind of value`,
	"advertise = ['a:1',\n'b']":        `"b" is not HOST:PORT`,
	`log_level = "loud"`:               `"loud" is not a log level`,
	"[web]\nlisten = 443":              `the wrong kind of value`,
	"[tls]\ncert_file = 'a.pem'":       `cert_file needs a key_file`,
	`tls.key_file = 'a.key'`:           `key_file needs a cert_file`,
	`tls.cert_file = "C:\Users\a.pem"`: `escape sequence`,
	"[replicas]\nreconcile = '1h'":     `from a second to five minutes`,
	"[replicas]\nreconcile = 60":       `write it like reconcile = "1m"`,
	"[discovery]\nenabled = 'yes'":     `write it like enabled = true`,
	"[discovery]\nresolver = 'ns'":     `"ns" is not HOST:PORT`,
	"[discovery]\nallow = ['10.0.0']":  `"10.0.0" is not a range of addresses`,
	"[discovery]\nhttps_port = 70000":  `write it like https_port = 443`,

	"[web]\ncert_file = 'a.pem'":       `under [tls]`,
	`hostname = "mail example"`:        `is not a domain name`,
	`mx = ":25"`:                       `under [mail]`,
	"[mail]\nimaps = 993":              `write it like imaps = ":993"`,
	"[mail]\nmx = '25'":                `"25" is not an address to listen on`,
	"[mail]\nmax_size = 50":            `write it like max_size = "50 MiB"`,
	"[mail]\nmilters = '127.0.0.1:1'":  `write it like milters = [`,
	"[mail]\nmilters = ['inet:a:1']":   `is not the address of a milter`,
	"[mail]\nmilters = ['unix:/a']":    `is not the address of a milter`,
	"[mail]\nold_server = 'old'":       `"old" is not HOST:PORT`,
	"[mail]\nsend = 'no'":              `write it like send = true`,
	"[mail]\nmta_sts = 'on'":           `is not a mode of MTA-STS`,
	"[mail]\nsmarthost = 'b:25'":       `under [smarthost]`,
	`smarthost = "b:25"`:               `under [smarthost]`,
	"[smarthost]\nuser = 'u'":          `user needs a password_file`,
	"[smarthost]\npassword_file = 'p'": `password_file needs a user`,

	"[smarthost]\nuser = 'u'\npassword_file = 'p'\nrequire_tls = false": `only over verified TLS`,
	"[tls]\ncert_file = 'a'\nkey_file = 'b'\nacme = true":               `keep one`,

	"[replicas]\nmodel = 'best'":     `write one of ready-time, priced`,
	"[replicas]\nmodel = 9":          `write it like model = "ready-time"`,
	"[replicas]\nmodel = 'priority'": `needs a list`,
	"[replicas]\npreset = 'fast'":    `write one of same, quickest`,
	"[replicas]\npriority = ['b c']": `is not a domain name`,

	"advertise = [" + strings.Repeat("'a:1',", 17) + "]": `advertise may have 16 addresses at most`,
}

func TestEveryMistakeNamesItsLine(t *testing.T) {
	for mistake, advice := range mistakes {
		text := "# cert_file = 'old.pem'\ndomain = 'a.example'\n" + mistake
		place := fmt.Sprintf("umsd.toml, line %d: ", strings.Count(text, "\n")+1)
		if _, err := parse(text + "\n"); err == nil || !strings.HasPrefix(err.Error(), place) || !strings.Contains(err.Error(), advice) {
			t.Errorf("%q gives %v\nwant %s... %s", mistake, err, place, advice)
		}
	}
}

func TestFilesThatAreNoSettings(t *testing.T) {
	for text, want := range map[string]string{"": "names no domain", strings.Repeat("#", maxSettings+1): "is over 1 MiB"} {
		if _, err := parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// FuzzSettings requires usable settings, or else an error that says where to look.
func FuzzSettings(f *testing.F) {
	f.Add(everySetting)
	for mistake := range mistakes {
		f.Add("domain = 'a.example'\n" + mistake)
	}
	located := regexp.MustCompile(`^umsd.toml(, line [1-9]\d*: | names no domain| is over)`)
	f.Fuzz(func(t *testing.T, text string) {
		s, err := parse(text)
		if err != nil {
			if !located.MatchString(err.Error()) {
				t.Fatalf("no line in: %v", err)
			}
			return
		}
		if s.Domain.name == "" || s.Quota < 0 || new(ListenAddress).Set(s.Listen.text) != nil {
			t.Fatalf("accepted %+v", s)
		}
		for _, e := range s.Advertise {
			if err := discover.CheckEndpoint(e.text); err != nil {
				t.Fatal(err)
			}
		}
	})
}
