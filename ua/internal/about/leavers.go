package about

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/intake"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/roster"
	"example.org/ums/ua/letter"
)

// request asks a target's owner to shut out a reader whose account is disabled.
type request struct {
	// name is the owner's for the target, and empty if there is nothing to ask.
	name   string
	member keys.Address
	// mark makes one message of the notes for all links of a chain. Those of one day about
	// people who are not on the roster, whom a member's server could invent, share one too.
	mark keys.Hash
}

func requestFor(tx device.Tx, n wire.KeptNote) request {
	member := tx.Present(n.Leaver.Address)
	head, held := tx.Head(n.Leaver.Target)
	if !held || !head.Owns() || head.Title.Name == "" || tx.HasLeft(head.ID) || member.Check() != nil {
		return request{}
	}
	about := string(member)
	if _, seated := (roster.Tx{Tx: tx}).SeatOf(head.ID, member); !seated {
		if head.ID != n.Leaver.Target {
			return request{} // A rotation has left them behind.
		}
		about = string(member.Domain())
	}
	day := n.Arrived.Std().UTC().Format(time.DateOnly)
	return request{head.Title.Name, member, keys.Hash(keys.Secret(tx.Self.Account).Derive("leaver", head.ID[:], []byte(day+about)))}
}

// fileLeaver exchanges a note of the agent's own for a message. Only a device knows the
// target's name, so it writes that, and signs it as the user.
func fileLeaver(ctx context.Context, d *device.Device, n wire.KeptNote) error {
	r, err := device.Peek(d, func(tx device.Tx) request { return requestFor(tx, n) })
	if err != nil {
		return err
	}
	filing := wire.NoteFiling{ID: n.ID, Mark: r.mark}
	if r.name != "" {
		var mail bytes.Buffer
		if _, err := r.written(n, d.Self.Address()).WriteTo(&mail); err != nil {
			return err
		}
		porter := d.Porter()
		parcel, err := porter.Seal(ctx, &mail, "")
		if err != nil {
			return err
		}
		defer parcel.Close()
		post, err := porter.Prepare(ctx, intake.Post{Parcel: parcel, To: d.Self.Own})
		if err != nil {
			return err
		}
		filing.Item = &post.Item
	}
	_, err = wire.FileNote.Call(ctx, d.Home, filing)
	return err
}

func (r request) written(n wire.KeptNote, owner keys.Address) letter.Draft {
	header := letter.Header{
		From: []letter.Mailbox{{Name: "ums", Address: string(owner)}}, To: []letter.Mailbox{{Address: string(owner)}}, Date: n.Arrived.Std(),
		Subject: fmt.Sprintf("%s has left: rotate %s", n.Leaver.Address, r.name), MessageID: n.ID.String() + "@" + string(owner.Domain()),
	}
	name := shellWord(r.name)
	// A server speaks only of the address that it gave, which a member may have left long ago.
	news := fmt.Sprintf("%s has disabled the account of %s", n.Leaver.Address.Domain(), n.Leaver.Address)
	if r.member != n.Leaver.Address {
		news += ", now " + string(r.member)
	}
	text := fmt.Sprintf("%s, who still has the keys of your target %[3]q.\n"+
		"To give new keys to all the other members, run:\n\n    ums kick %s %[2]s\n\n"+
		"If that says that they are not among the members, this shuts out all who are not:\n\n    ums rotate %[4]s\n",
		news, r.member, r.name, name)
	return letter.Draft{Header: header, Text: strings.NewReader(text)}
}

var plainWord = regexp.MustCompile(`^[\pL\pN_][\pL\pN_./-]*$`)

// shellWord makes a name safe to paste into a shell, as a command's first argument.
func shellWord(name string) string {
	if plainWord.MatchString(name) {
		return name
	}
	word := "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
	if strings.HasPrefix(name, "-") {
		return "-- " + word
	}
	return word
}
