package settings

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// examples shows a right line for each setting.
var examples = map[string]string{
	"domain":        `domain = "example.org", above the first [section]`,
	"listen":        `listen = ":4642"`,
	"advertise":     `advertise = ["ums.example.org:4642"], above the first [section]`,
	"quota":         `quota = "10 GiB", above the first [section]`,
	"cache":         `cache = "5 GiB", above the first [section]`,
	"headroom":      `headroom = "256 MiB", above the first [section]`,
	"log_level":     `log_level = "info", above the first [section]`,
	"log_format":    `log_format = "json", above the first [section]`,
	"metrics":       `metrics = "127.0.0.1:9642", above the first [section]`,
	"hostname":      `hostname = "mail.example.org", above the first [section]`,
	"cert_file":     `cert_file = 'cert.pem', under [tls]`,
	"key_file":      `key_file = 'key.pem', under [tls]`,
	"acme":          `acme = true, under [tls]`,
	"email":         `email = "postmaster@example.org", under [tls]`,
	"directory":     `directory = "https://ca.example/directory", under [tls]`,
	"url":           `url = "https://example.org", under [web]`,
	"plain":         `plain = true, under [web]`,
	"mx":            `mx = ":25", under [mail]`,
	"smtp":          `smtp = ":587", under [mail]`,
	"smtps":         `smtps = ":465", under [mail]`,
	"imap":          `imap = ":143", under [mail]`,
	"imaps":         `imaps = ":993", under [mail]`,
	"irc":           `irc = ":6667", under [chat]`,
	"ircs":          `ircs = ":6697", under [chat]`,
	"max_size":      `max_size = "50 MiB", under [mail]`,
	"nntp":          `nntp = ":119", under [mail]`,
	"nntps":         `nntps = ":563", under [mail]`,
	"milters":       `milters = ["127.0.0.1:11332"], under [mail]`,
	"old_server":    `old_server = "old.example.org:25", under [mail]`,
	"send":          `send = true, under [mail]`,
	"mta_sts":       `mta_sts = "enforce", under [mail]`,
	"remote_port":   `remote_port = 25, under [mail]`,
	"address":       `address = "smtp.example.net:587", under [smarthost]`,
	"user":          `user = "example", under [smarthost]`,
	"password_file": `password_file = 'smarthost.password', under [smarthost]`,
	"require_tls":   `require_tls = true, under [smarthost]`,
	"model":         `model = "ready-time", under [replicas]`,
	"preset":        `preset = "quickest", under [replicas]`,
	"priority":      `priority = ["b.example"], under [replicas]`,
	"reconcile":     `reconcile = "1m", under [replicas]`,
	"parents":       `parents = ["hub.example"], under [router]`,
	"replicas":      `replicas = 3, under [directory]`,
	"read_quorum":   `read_quorum = 2, under [directory]`,
	"write_quorum":  `write_quorum = 2, under [directory]`,
	"size":          `size = "2 GiB", under [directory]`,
	"offer_mirror":  `offer_mirror = "20 GiB", under [directory]`,
	"offer_each":    `offer_each = "5 GiB", under [directory]`,
	"enabled":       `enabled = true, under [discovery]`,
	"resolver":      `resolver = "192.0.2.53:53", under [discovery]`,
	"allow":         `allow = ["10.0.0.0/8"], under [discovery]`,
	"ca_file":       `ca_file = 'ca.pem', under [discovery]`,
	"https_port":    `https_port = 443, under [discovery]`,

	"nats":                      `nats = ["tls://nats.example.org:4222"], under [cluster]`,
	"nats_ca_file":              `nats_ca_file = 'nats-ca.pem', under [cluster]`,
	"nats_creds_file":           `nats_creds_file = 'nats.creds', under [cluster]`,
	"nats_user":                 `nats_user = "ums", under [cluster]`,
	"nats_password_file":        `nats_password_file = 'nats.password', under [cluster]`,
	"nats_system_creds_file":    `nats_system_creds_file = 'nats-system.creds', under [cluster]`,
	"nats_system_user":          `nats_system_user = "system", under [cluster]`,
	"nats_system_password_file": `nats_system_password_file = 'nats-system.password', under [cluster]`,
	"nats_syncs_always":         `nats_syncs_always = true, under [cluster]`,
}

// secretive finds the start of a line that looks as if a secret follows.
var secretive = regexp.MustCompile(`(?i)^.*?(pass|secret|token)\w*`)

// credentials finds what stands before the host in USER:PASSWORD@HOST.
var credentials = regexp.MustCompile(`[^\s"'=]+:.*@`)

// source is a settings file as it was written, for pointing at its mistakes.
type source struct{ path, text string }

// at names a setting and its line.
func (s source) at(name string) string {
	sets := regexp.MustCompile(`(?i)^[^#]*\b` + name + `['"]?\s*=`)
	number := 1 + max(slices.IndexFunc(strings.Split(s.text, "\n"), sets.MatchString), 0)
	return fmt.Sprintf("%s, line %d: %s", s.path, number, name)
}

// together refuses one of two settings without the other.
func (s source) together(name, value, otherName, other string) error {
	if (value == "") == (other == "") {
		return nil
	} else if value == "" {
		name, otherName = otherName, name
	}
	return fmt.Errorf("%s needs a %s beside it; set both or neither", s.at(name), otherName)
}

// explain gives the line of what the decoder refused, and what a right one looks like.
func (s source) explain(err error) error {
	problem, ok := errors.AsType[*toml.DecodeError](err)
	unknown, isUnknown := errors.AsType[*toml.StrictMissingError](err)
	if isUnknown {
		problem = &unknown.Errors[0]
	} else if !ok {
		return fmt.Errorf("%s: %w", s.path, err)
	}
	number, _ := problem.Position()
	lines := strings.Split(s.text, "\n")
	line := strings.TrimSpace(lines[min(max(number, 1), len(lines))-1])
	name, _, _ := strings.Cut(line, "=")
	hint := "`umsd init --help` lists the settings"
	if name = strings.TrimSpace(name); name == "smarthost" {
		name = "address"
	}
	if example, ok := examples[name]; ok {
		hint = "write it like " + example
	}
	// This may go to the log, and a line that was never understood may hold a password.
	if _, known := examples[name]; !known && secretive.MatchString(line) {
		line = secretive.FindString(line) + "..."
	}
	line = credentials.ReplaceAllLiteralString(line, "...@")
	what := strings.TrimPrefix(problem.Error(), "toml: ")
	switch {
	case isUnknown:
		what = fmt.Sprintf("there is no setting %q", strings.Join(problem.Key(), "."))
	case strings.Contains(what, "; write one"):
		return fmt.Errorf("%s, line %d: %s", s.path, number, what)
	case strings.HasPrefix(what, "cannot "):
		what = "the wrong kind of value"
	case strings.ContainsAny(line, "“”‘’"):
		what = "curly quotes in place of straight ones"
	case strings.Contains(line, "\u00a0"):
		what = "a no-break space in place of a plain one"
	case strings.Contains(what, "UTF-8"):
		what, hint = "text that is not UTF-8", "save the file as UTF-8"
	}
	return fmt.Errorf("%s, line %d: %s, in `%.80s`; %s", s.path, number, what, line, hint)
}
