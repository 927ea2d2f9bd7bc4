package settings

import (
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"example.org/ums/keys"
	"example.org/ums/replication/choice"
	"example.org/ums/ta"
	"example.org/ums/ta/directory"
	"example.org/ums/ta/discover"
)

const everySetting = `# Café
domain = "A.Example"
listen = "127.0.0.1:4642"
advertise = ["ums.a.example:4642", "[2001:db8::1]:4642"]
quota = "1.5 GiB"
cache = "500MB"
headroom = "1 MiB"
log_level = "DEBUG"
[web]
listen = ":8443"
[tls]
cert_file = 'C:\certs\a.pem'
key_file = 'a.key'
[mail]
mx = ":25"
max_size = "20 MiB"
milters = ["127.0.0.1:11332", "run/milter.sock"]
mta_sts = "Testing"
[smarthost]
address = "smtp.b.example:465"
[replicas]
model = "priced"
preset = "reliable"
priority = ["B.example"]
reconcile = "90s"
[directory]
replicas = 5
write_quorum = 4
size = "64 MiB"
[discovery]
enabled = false
resolver = "127.0.0.1:5353"
allow = ["10.0.0.0/8"]
https_port = 8443
`

func parse(text string) (Settings, error) { return Parse("umsd.toml", strings.NewReader(text)) }

// values returns what a file says, apart from how it says it.
func values(t *testing.T, text string) Settings {
	t.Helper()
	s, err := parse(text)
	if err != nil {
		t.Fatal(err)
	}
	s.source = source{}
	return s
}

func TestSettingsReachTheAgent(t *testing.T) {
	s := values(t, everySetting)
	got, err := s.Agent("data")
	want := ta.Config{
		Dir: "data", Domain: "a.example", Advertise: []string{"ums.a.example:4642", "[2001:db8::1]:4642"},
		Quota: 3 << 29, Cache: 500_000_000, Headroom: 1 << 20, Reconcile: 90 * time.Second,
		Directory: 64 << 20, Quorums: directory.Quorums{N: 5, R: 3, W: 4},
		Choice:    choice.Rule{Model: choice.Priced, Preset: choice.Reliable, Priority: []keys.Domain{"b.example"}},
		Discovery: discover.Config{Resolver: "127.0.0.1:5353", HTTPSPort: 8443, Allow: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
	if s.LogLevel.level != slog.LevelDebug || s.Web.Listen.text != ":8443" || s.TLS.CertFile != `C:\certs\a.pem` {
		t.Errorf("got the level %v, web %+v and tls %+v", s.LogLevel.level, s.Web, s.TLS)
	}
	if m := s.Mail; m.MX.text != ":25" || m.MaxSize != 20<<20 || m.MTASTS.mode != "testing" || m.Milters[1].in("data") != "data/run/milter.sock" {
		t.Errorf("got mail %+v", m)
	}
}

func TestOnlyAServerSetUpForInternetMailSendsAny(t *testing.T) {
	for lines, want := range map[string]bool{
		"": false, "mail.smtp = ':587'\nmail.imap = ':143'": false, "mail.old_server = 'old.a.example:25'": false,
		"mail.mx = ':25'": true, "smarthost.address = 'b.example:587'": true,
		"mail.send = true": true, "mail.mx = ':25'\nmail.send = false": false,
	} {
		if values(t, "domain = 'a.example'\n"+lines).Sends() != want {
			t.Errorf("with %q: want %t", lines, want)
		}
	}
}

func TestAPasswordFileHoldsOneLine(t *testing.T) {
	s := values(t, "domain = 'a.example'\n[smarthost]\naddress = 'b.example:587'\nuser = 'u'\npassword_file = 'secret'")
	for _, c := range [][2]string{
		{"two words ", "two words "}, {"secret\n", "secret"}, {"\ufeffsecret\r\n", "secret"},
		{"\n", ""}, {"user\nsecret\n", ""}, {strings.Repeat("x", 5000), ""},
	} {
		text, want := c[0], c[1]
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "secret"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := s.ReadSmarthost(dir); got.Password != want || (err != nil) != (want == "") {
			t.Errorf("%.20q gives %q, %v", text, got.Password, err)
		}
	}
}

func TestWhatIsAdvertisedByDefault(t *testing.T) {
	for listen, want := range map[string][]string{
		":4642": {"a.example:4642"}, "0.0.0.0:1": {"a.example:1"}, "[::]:1": {"a.example:1"},
		"127.0.0.1:1": {"127.0.0.1:1"}, "127.0.0.1:0": nil,
	} {
		if got := values(t, fmt.Sprintf("domain = 'a.example'\nlisten = %q", listen)).Advertised(); !slices.Equal(got, want) {
			t.Errorf("listening on %s advertises %q, want %q", listen, got, want)
		}
	}
}

func TestSettingsAsWindowsEditorsSaveThem(t *testing.T) {
	utf16 := func(order unicode.Endianness, text string) string {
		saved, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		return saved
	}
	for name, save := range map[string]func(string) string{
		"CRLF":              func(text string) string { return text },
		"UTF-8 with a mark": func(text string) string { return "\ufeff" + text },
		"UTF-16 LE":         func(text string) string { return utf16(unicode.LittleEndian, text) },
		"UTF-16 BE":         func(text string) string { return utf16(unicode.BigEndian, text) },
	} {
		t.Run(name, func(t *testing.T) {
			text := strings.ReplaceAll(strings.TrimSpace(everySetting), "\n", "\r\n")
			if got, want := values(t, save(text)), values(t, everySetting); !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v\nwant %+v", got, want)
			}
			if _, err := parse(save(strings.Replace(text, "cache", "cash", 1))); err == nil || !strings.Contains(err.Error(), "line 6: ") {
				t.Errorf("a mistake on line 6 gives %v", err)
			}
		})
	}
}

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

func TestTheTemplateShowsTheDefaults(t *testing.T) {
	dir := t.TempDir()
	if err := new(Founding).Write(dir, "a.example"); err != nil {
		t.Fatal(err)
	}
	written, err := os.ReadFile(filepath.Join(dir, File))
	if err != nil {
		t.Fatal(err)
	}
	s := values(t, regexp.MustCompile(`(?m)^#(\w)`).ReplaceAllString(string(written), "$1"))
	usual := defaultSettings()
	if s.Quota != ta.DefaultQuota || s.Cache != ta.DefaultCache || s.Headroom != ta.DefaultHeadroom || !s.Discovery.Enabled ||
		s.Directory.Size != ta.DefaultDirectory || s.Directory.quorums() != usual.Directory.quorums() ||
		s.Mail.MaxSize != usual.Mail.MaxSize || s.Mail.MTASTS != usual.Mail.MTASTS || s.Smarthost.RequireTLS != usual.Smarthost.RequireTLS {
		t.Errorf("without its comment signs it says %+v", s)
	}
	for name := range examples {
		if !strings.Contains(string(written), name+" = ") {
			t.Errorf("it does not show %s", name)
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
