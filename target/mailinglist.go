package target

import (
	"errors"

	"example.org/ums/keys"
	"example.org/ums/tism"
)

// MailingList says, in a policy, that the owner has given the target's post and
// read secrets to their organisation's gateway, which mails its posts to
// subscribers. The zero value says that they have not.
type MailingList struct {
	Address keys.Address `cbor:"1,keyasint"`
	// Since is when it was opened, which tells it from earlier lists at the
	// address. No post from before then goes out.
	Since tism.Time `cbor:"2,keyasint"`
}

func (l MailingList) check() error {
	switch {
	case l == MailingList{}:
		return nil
	case l.Since == 0 || !l.Since.Valid():
		return errors.New("a mailing list without the time of its opening")
	}
	return l.Address.Check()
}

// Digest stands for the target before those who need not know its ID.
func (id ID) Digest() keys.Hash { return keys.Sum("target digest", id[:]) }
