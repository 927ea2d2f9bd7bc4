package archive

import (
	"bytes"
	"errors"
	"path/filepath"
	"regexp"
	"strings"

	"example.org/ums/ua/archive/internal/mbox"
)

// sniffLength is how much of a file is looked at, to tell what it is.
const sniffLength = 32 << 10

// content is what a file holds.
type content int

const (
	notMail content = iota
	nothing
	oneMessage
	mboxFile
)

var (
	errNotMail = errors.New("it is not mail: an mbox starts with a From line, and a message with header fields")
	errDbox    = errors.New("it is in Dovecot's dbox format; import from the running server, with imaps://USER@HOST")
	errEmpty   = errors.New("it is empty")
	errPacked  = errors.New("it is compressed or packed; unpack it first, and import what comes out")
)

// unread has the formats that may hold mail which cannot be imported as it is.
var unread = []struct {
	start *regexp.Regexp
	why   error
}{
	{regexp.MustCompile(`^!BDN`), errors.New("it is an Outlook PST or OST file; convert it with `readpst -r`, or import the account with imaps://USER@HOST")},
	{regexp.MustCompile(`^\d M[0-9a-f]+ C[0-9a-f]+\n`), errDbox},
	{regexp.MustCompile("^CRYPTED\x03\x07"), errors.New("it is encrypted by Dovecot; import from the running server, with imaps://USER@HOST")},
	{regexp.MustCompile(`^\d+ *\n[\w-]+: `), errors.New("it is one of Apple Mail's own files; use Mailbox > Export Mailbox there, and import that")},
	{regexp.MustCompile(`^From [^\r\n]*\r[^\n]`), errors.New("its lines end as on classic Mac OS; convert them with `mac2unix` first")},
	{regexp.MustCompile(`^\*mbx\*\r\n|^\x01\x01\x01\x01\n`), errors.New("it is in the mbx or MMDF format; save it as an mbox with mutt or mailutil first")},
}

// The starts of gzip, zip, bzip2, xz, zstd, 7-Zip, RAR and Dovecot's LZ4.
var packers = []string{"\x1f\x8b", "PK\x03\x04", "BZh9", "BZh6", "\xfd7zXZ", "\x28\xb5\x2f\xfd", "7z\xbc\xaf", "Rar!\x1a", "Dovecot-LZ4"}

// whyUnread explains a format that is known, and not read.
func whyUnread(name string, start []byte) error {
	has := func(prefix string) bool { return bytes.HasPrefix(start, []byte(prefix)) }
	for _, format := range unread {
		if format.start.Match(start) {
			return format.why
		}
	}
	for _, magic := range packers {
		if has(magic) {
			return errPacked
		}
	}
	const tarMagicAt = 257
	switch {
	case bytes.HasPrefix(start[min(len(start), tarMagicAt):], []byte("ustar\x00")), bytes.HasPrefix(start[min(len(start), tarMagicAt):], []byte("ustar  \x00")):
		return errPacked
	case has("\xd0\xcf\x11\xe0") && hasSuffix(name, ".msg"):
		return errors.New("it is an Outlook message; convert it with `msgconvert`, or save it as .eml")
	case (has("\xff\xfe") || has("\xfe\xff")) && namedAsMail(name):
		return errors.New("it is UTF-16 text, which mail never is; convert it with `iconv -f UTF-16 -t UTF-8`")
	}
	return nil
}

func hasSuffix(name, suffix string) bool { return strings.EqualFold(filepath.Ext(name), suffix) }

func namedAsMbox(name string) bool { return hasSuffix(name, ".mbox") || hasSuffix(name, ".mbx") }

func namedAsMail(name string) bool { return hasSuffix(name, ".eml") || namedAsMbox(name) }

var (
	anyField      = regexp.MustCompile(`(?m)^[A-Za-z][\w.-]*[ \t]*:`)
	familiarField = regexp.MustCompile(`(?im)^(?:from|to|date|subject|received|return-path|message-id|delivered-to|mime-version)[ \t]*:`)
	emptyLine     = regexp.MustCompile(`\n\r?\n`)
)

// sniff tells what a file holds by its start. Its name only settles doubts.
func sniff(name string, start []byte) (content, error) {
	if err := whyUnread(name, start); err != nil {
		return notMail, err
	}
	header := bytes.TrimLeft(bytes.TrimPrefix(start, []byte("\ufeff")), " \t\r\n")
	if end := emptyLine.FindIndex(header); end != nil {
		header = header[:end[0]]
	}
	first := anyField.FindIndex(header)
	switch {
	case len(header) == 0 && len(start) < sniffLength:
		return nothing, nil
	case hasSuffix(name, ".eml") && first != nil && !bytes.Contains(header[:first[0]], []byte{0}):
		return oneMessage, nil
	case mbox.Starts(start):
		return mboxFile, nil
	case first != nil && first[0] == 0 && familiarField.Match(header):
		return oneMessage, nil
	}
	return notMail, nil
}

// companions are the files that mail programs keep beside mail.
var companions = regexp.MustCompile(`^(?:\.|dovecot[.-](?:index|uid|keywords|list|mailbox|acl)|courierimap|courierpop|cyrus\.)|` +
	`^(?:maildirfolder|maildirsize|subscriptions|table_of_contents|Thumbs\.db|desktop\.ini|filterlog\.html|junklog\.html)$|` +
	`\.(?:msf|dat|plist|lock|toc|sieve|svbin|cmeta|index|ids)$`)

// companionDirs are the directories of that kind.
var companionDirs = regexp.MustCompile(`^(?:courierimap(?:keywords|hieracl)|__MACOSX)$|\.mozmsgs$`)
