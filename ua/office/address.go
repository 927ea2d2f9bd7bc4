package office

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/letter"
)

// maxAddress is twice what RFC 5321 section 4.5.3.1.3 allows a path, which some
// real addresses exceed.
const maxAddress = 512

// address is one that SMTP can carry.
type address struct {
	// local is without its quotes.
	local  string
	domain keys.Domain
}

// parseAddress reads a bare address, as it stands in an envelope.
func parseAddress(text string) (address, bool) {
	local, host := letter.Mailbox{Address: text}.Split()
	domain, err := keys.ParseDomain(host)
	written, whole := strings.CutSuffix(text, "@"+host)
	// Only quotes let a local part have these (RFC 5321 section 4.1.2).
	const special = ` "(),:;<>@[\]`
	plain := !strings.ContainsAny(written, special)
	quoted := written == `"`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(local)+`"`
	odd := func(r rune) bool { return unicode.IsControl(r) || r != ' ' && unicode.IsSpace(r) }
	sound := err == nil && whole && local != "" && (plain || quoted) &&
		len(text) <= maxAddress && utf8.ValidString(text) && !strings.ContainsFunc(text, odd)
	return address{local, domain}, sound
}

// name returns what is left without the tag (RFC 5233), if that can be a name.
func (a address) name() (keys.Name, bool) {
	bare, _, _ := strings.Cut(a.local, "+")
	name, err := keys.ParseName(bare)
	// ParseName also forgives spaces, and letters that only fold to ASCII.
	return name, err == nil && len(name) == len(bare)
}

// resolve is [wire.Resolve] for an address as SMTP has it.
func (o *Office) resolve(ctx context.Context, text string) (wire.Residents, error) {
	a, sound := parseAddress(text)
	if name, ok := a.name(); ok && sound {
		return wire.Resolve.Call(ctx, o.porter.Caller, name.At(a.domain))
	}
	domains, err := o.Domains(ctx)
	switch {
	case err != nil:
		return wire.Residents{}, err
	case sound && slices.Contains(domains, a.domain):
		return wire.Residents{}, wire.NotFound.Errorf("there is no address %.80q; check the spelling", text)
	}
	return wire.Residents{}, wire.Denied.Errorf("%.80q is not an address at a domain of this server", text)
}
