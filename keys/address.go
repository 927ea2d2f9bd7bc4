package keys

import (
	"fmt"
	"net/mail"
	"regexp"
	"strings"

	"golang.org/x/net/idna"
)

// Domain is an organisation's DNS name, in lower-case ASCII.
type Domain string

var domainProfile = idna.New(idna.MapForLookup(), idna.BidiRule())

// madeOf reports whether text has only lower-case letters, digits and some other bytes.
func madeOf(text, others string) bool {
	for _, c := range []byte(text) {
		if (c < 'a' || c > 'z') && (c < '0' || c > '9') && strings.IndexByte(others, c) < 0 {
			return false
		}
	}
	return text != ""
}

const maxDomain, maxLabel = 253, 63

// ParseDomain reads a domain name in any letter case or script.
func ParseDomain(text string) (Domain, error) {
	ascii, err := domainProfile.ToASCII(strings.TrimSuffix(strings.TrimSpace(text), "."))
	if err == nil {
		// Bytes that are not UTF-8 pass the first time, as an xn-- label that fails.
		ascii, err = domainProfile.ToASCII(ascii)
	}
	if err == nil && Domain(ascii).Reserved() {
		return "", fmt.Errorf("%.80q is no organisation's domain; addresses there stand for a user's own rooms and groups", text)
	}
	if err != nil || !Domain(ascii).wellFormed() {
		return "", fmt.Errorf("%.80q is not a domain name; write one like example.org", text)
	}
	return Domain(ascii), nil
}

// Check refuses a domain that is not spelled as [ParseDomain] spells one. It
// looks at letters, digits and hyphens only: if it looked inside an xn-- label,
// replicas with different Unicode tables would disagree about signed objects.
func (d Domain) Check() error {
	if d.wellFormed() {
		return nil
	}
	return checkParsed(d, ParseDomain)
}

func (d Domain) wellFormed() bool {
	for label := range strings.SplitSeq(string(d), ".") {
		if len(label) > maxLabel || !madeOf(label, "-") || label[0] == '-' || label[len(label)-1] == '-' {
			return false
		}
	}
	return len(d) <= maxDomain && strings.Trim(string(d), "0123456789.") != "" && !d.Reserved()
}

// ReservedDomain has addresses that mean something to a user agent alone, and that no
// mail can be routed to (RFC 6761 section 6.4). Neither it nor any name under it is a
// valid domain, so none is looked up, relayed to, served, or believed in a certificate.
const ReservedDomain = "ums.invalid"

// Reserved reports whether a name is at or under [ReservedDomain].
func (d Domain) Reserved() bool {
	rest, ok := strings.CutSuffix(string(d), ReservedDomain)
	return ok && (rest == "" || strings.HasSuffix(rest, "."))
}

// Name is the part of an address before the @, in lower case.
type Name string

const maxName = 64

func (n Name) wellFormed() bool {
	for word := range strings.SplitSeq(string(n), ".") {
		if !madeOf(word, "_'-") {
			return false
		}
	}
	return len(n) <= maxName && madeOf(string(n[:1]), "_")
}

// ParseName reads an account's name in any letter case.
func ParseName(text string) (Name, error) {
	name := strings.ToLower(strings.TrimSpace(text))
	if !Name(name).wellFormed() {
		return "", fmt.Errorf("%.80q is not a user name; use up to %d of a-z, 0-9 and . _ - ', as in alice or j.smith", text, maxName)
	}
	return Name(name), nil
}

// Check refuses a name that [ParseName] would not have returned.
func (n Name) Check() error { return checkParsed(n, ParseName) }

// At returns the address of this name at a domain.
func (n Name) At(domain Domain) Address { return Address(string(n) + "@" + string(domain)) }

// Address is name@domain, in lower case.
type Address string

// wrapping is what an address is pasted with: a name and brackets, or mailto:.
// The name has no @, so that a list of addresses cannot pass for its last one.
var wrapping = regexp.MustCompile(`(?i)^(?:[^@<>]*<(?:mailto:)?([^<>]*)>|mailto:(.*))$`)

// ParseAddress reads an address as people write one: in any letter case, alone,
// after mailto:, or as `Smith, Alice <alice@example.org>`.
func ParseAddress(text string) (Address, error) {
	// Most are spelled right already. Only after two hyphens can a domain hide more.
	if a := Address(text); a.Name().wellFormed() && a.Domain().wellFormed() && !strings.Contains(text, "--") {
		return a, nil
	}
	bare := wrapping.ReplaceAllString(strings.TrimSpace(text), "$1$2")
	if parsed, err := mail.ParseAddress(bare); err == nil {
		bare = parsed.Address
	}
	local, host, ok := strings.Cut(bare, "@")
	if !ok {
		return "", fmt.Errorf("%.80q is not an address; write one like alice@example.org", text)
	}
	name, err := ParseName(local)
	if err != nil {
		return "", fmt.Errorf("address %.80q: %w", text, err)
	}
	domain, err := ParseDomain(host)
	if err != nil {
		return "", fmt.Errorf("address %.80q: %w", text, err)
	}
	return name.At(domain), nil
}

// Check refuses an address that [ParseAddress] would not have returned.
func (a Address) Check() error {
	if err := a.Name().Check(); err != nil {
		return err
	}
	return a.Domain().Check()
}

// Name returns the part before the @.
func (a Address) Name() Name {
	name, _, _ := strings.Cut(string(a), "@")
	return Name(name)
}

// Domain returns the part after the @.
func (a Address) Domain() Domain {
	_, domain, _ := strings.Cut(string(a), "@")
	return Domain(domain)
}

func checkParsed[T ~string](value T, parse func(string) (T, error)) error {
	parsed, err := parse(string(value))
	if err == nil && parsed != value {
		return fmt.Errorf("%.80q should be spelled %q", value, parsed)
	}
	return err
}
