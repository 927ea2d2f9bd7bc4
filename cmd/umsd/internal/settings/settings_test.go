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
