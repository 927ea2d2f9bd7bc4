package intake

import (
	"bytes"
	"encoding/binary"
	"strings"

	"golang.org/x/text/cases"

	"example.org/ums/keys"
	"example.org/ums/target"
)

// marker makes the marks of one run. They depend on a secret of the importer's and
// on the target, so a server cannot test a guess at a message, nor see that two
// users have the same one.
type marker struct {
	secret keys.Secret
	seen   map[[16]byte]uint32 // how often each content has come up in each folder
}

func newMarker(speaker keys.Speaker, into target.ID) marker {
	return marker{speaker.Derive("import", into[:]), map[[16]byte]uint32{}}
}

func (m marker) mark(kind keys.Label, folder string, rest ...[]byte) keys.Hash {
	place := keys.Sum("folder", []byte(cases.Fold().String(folder)))
	return keys.Hash(m.secret.Derive(kind, append([][]byte{place[:]}, rest...)...))
}

// byContent numbers the equal messages of a folder, so that all of them stay.
func (m marker) byContent(folder string, content keys.Hash) keys.Hash {
	same := m.mark("content", folder, content[:])
	short := [16]byte(same[:])
	m.seen[short]++
	return keys.Sum("occurrence", same[:], binary.BigEndian.AppendUint32(nil, m.seen[short]))
}

func (m marker) byKey(folder, key string) keys.Hash { return m.mark("key", folder, []byte(key)) }

func (m marker) ofFolder(folder string) keys.Hash { return m.mark("empty", folder) }

// fingerprint hashes a message without the fields in which mbox keeps flags, so
// that one which was read between two imports is still the same message.
type fingerprint struct{ keys.Hasher }

// newFingerprint takes the start of a message. Write it the rest.
func newFingerprint(start []byte) fingerprint {
	f, omit := fingerprint{keys.NewHasher("fingerprint")}, false
	for line := range bytes.Lines(start) {
		if len(bytes.TrimRight(line, "\r\n")) == 0 {
			break
		}
		if folded := line[0] == ' ' || line[0] == '\t'; !folded {
			name, _, _ := bytes.Cut(line, []byte(":"))
			omit = IsBookkeeping(string(name))
		}
		if start = start[len(line):]; !omit {
			f.Add(line)
		}
	}
	f.Add(start)
	return f
}

func (f fingerprint) Write(p []byte) (int, error) {
	f.Add(p)
	return len(p), nil
}

// IsBookkeeping reports whether a header field is one that programs write into
// the messages of an mbox file, for their own use.
func IsBookkeeping(field string) bool {
	switch strings.ToLower(field) {
	case "status", "x-status", "x-keywords", "x-uid", "x-imap", "x-imapbase", "content-length", "lines",
		"x-mozilla-status", "x-mozilla-status2", "x-mozilla-keys", "x-gmail-labels":
		return true
	}
	return false
}
