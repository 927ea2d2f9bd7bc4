// Package sendmail takes mail as programs hand it to /usr/sbin/sendmail, and
// makes a submission of it: call [Invocation.Prepare].
//
// Such programs know nothing of ums, and write as root or www-data. So where SMTP
// would refuse a foreign sender, this puts the user in their place.
package sendmail

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
)

// ErrNoRecipient means that neither the arguments nor the header gave one.
var ErrNoRecipient = errors.New("there is no recipient; name one, or give -t and a To header")

// User is whoever sends. [*ua.Agent] is one.
type User interface {
	Address() keys.Address
	MaySendAs(ctx context.Context, address string) error
	CheckRecipient(ctx context.Context, address string) error
}

// Invocation is what a command line says.
type Invocation struct {
	// To has the arguments, each of which may be a list as in a header.
	To []string
	// Extract adds the recipients that the header names (-t).
	Extract bool
	// KeepDots makes a line of one dot part of the text, and not its end (-i).
	KeepDots bool
	// From is the envelope's sender (-f), with "<>" for none. FullName (-F) goes
	// in a From field that has no name.
	From, FullName string
}

// Prepare reads the header from input. The submission streams the rest.
func (v Invocation) Prepare(ctx context.Context, user User, input io.Reader) (ua.Submission, error) {
	if len(v.To) == 0 && !v.Extract {
		return ua.Submission{}, ErrNoRecipient
	}
	block, rest, err := letter.ReadBlock(message(input, v.KeepDots))
	if err != nil {
		return ua.Submission{}, err
	}
	if len(block.Bytes()) == 0 && !block.Complete() {
		// With no header at all, even a line that looks like a field is text.
		block, rest = new(letter.Block), io.MultiReader(strings.NewReader("\r\n"), rest)
	}
	h := header{block, user}
	to, err := h.recipients(v)
	if err != nil {
		return ua.Submission{}, err
	}
	// Cron and its like write to root, whom few organisations give an account.
	root := keys.Name("root").At(user.Address().Domain())
	if at := slices.Index(to, string(root)); at >= 0 && errors.Is(user.CheckRecipient(ctx, to[at]), wire.NotFound) {
		to[at] = "postmaster@" + string(root.Domain())
	}
	from, err := h.claim(ctx, v)
	if err != nil {
		return ua.Submission{}, err
	}
	h.qualifyField("To")
	h.qualifyField("Cc")
	return ua.Submission{From: from, To: to, Mail: io.MultiReader(bytes.NewReader(block.Bytes()), rest), Queue: true}, nil
}
