package letter

import (
	"bytes"
	"io"
)

// alternatives chooses, in one pass, which version of a multipart/alternative
// to show: the first with plain text, or else the last with any text, which is
// the most faithful (RFC 2046 section 5.1.4). A version may have many pieces.
type alternatives struct {
	show     display
	versions int    // how many have begun
	chosen   int    // the version being shown, or zero
	holder   int    // the version that held came from
	held     []byte // text to show if nothing better comes
}

// next returns the display for the pieces of the next version.
func (a *alternatives) next() display {
	a.versions++
	return a.offer
}

func (a *alternatives) offer(from form, text io.Reader) error {
	if a.chosen == a.versions {
		return a.show(from, text)
	}
	if a.chosen != 0 {
		return nil
	}
	limit := maxHeld
	if from == formPlain {
		limit = smallBuffer // enough to see that it is not blank
	}
	head, whole, err := readHead(text, limit)
	if err != nil || whole && len(bytes.TrimSpace(head)) == 0 {
		return err
	}
	if a.holder != a.versions {
		a.holder, a.held = a.versions, nil
	}
	if from != formPlain && len(a.held)+len(head) < maxHeld {
		a.held = append(a.held, head...)
		return nil
	}
	// The text is plain, or too long to wait for one that is.
	a.chosen = a.versions
	if err := a.finish(); err != nil {
		return err
	}
	return a.show(from, io.MultiReader(bytes.NewReader(head), text))
}

// finish shows the text that is still held.
func (a *alternatives) finish() error {
	held := a.held
	if a.held = nil; held == nil {
		return nil
	}
	return a.show(formOtherText, bytes.NewReader(held))
}
