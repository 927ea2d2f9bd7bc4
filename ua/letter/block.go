package letter

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"example.org/ums/ua/internal/latch"
	"example.org/ums/ua/letter/internal/syntax"
	"example.org/ums/ua/letter/internal/transcode"
)

// maxBlock bounds a header that is held whole.
const maxBlock = 1 << 20

// ErrLongHeader refuses a header that is too long for a [Block].
var ErrLongHeader = errors.New("the header of the message is longer than 1 MiB")

// Block is a header as its raw fields, in order. Those that are left alone are
// written back byte for byte. Names match in any case.
type Block struct {
	fields []rawField
	// stray is what stands between the last field and the empty line, as far
	// as maxBlock. Some readers take it for header, and others for body.
	stray []byte
}

type rawField struct {
	name  string // in lower case
	lines []byte // all of the field, with its name and its line ends
}

// value returns what follows the colon, unfolded.
func (f rawField) value() string {
	_, folded, _ := bytes.Cut(f.lines, []byte(":"))
	var value []byte
	for line := range bytes.Lines(folded) {
		value = append(value, transcode.TrimLineEnd(line)...)
	}
	return string(bytes.Trim(value, " \t"))
}

// ReadBlock reads the fields that r starts with. The rest starts at the empty
// line, or at the first line that is no field, so [Block.Bytes] and the rest
// make up the whole message. With [ErrLongHeader] the rest is the whole
// message; otherwise ReadBlock fails only if r does.
func ReadBlock(r io.Reader) (b *Block, rest io.Reader, err error) {
	src := latch.New(r)
	in := bufio.NewReaderSize(src, smallBuffer)
	head := readToBlankLine(in)
	if err := src.Explain(nil); err != nil {
		return nil, nil, err
	}
	b = new(Block)
	start, end := 0, 0 // of the last field
	for line := range bytes.Lines(head) {
		if name, _ := fieldName(line); name != "" {
			b.fields, start = append(b.fields, rawField{name: name}), end
		} else if end == 0 || !isFolded(line) {
			break
		}
		end += len(line)
		b.fields[len(b.fields)-1].lines = head[start:end]
	}
	if end > maxBlock {
		return nil, io.MultiReader(bytes.NewReader(head), in), ErrLongHeader
	}
	b.stray = head[end:]
	return b, io.MultiReader(bytes.NewReader(b.stray), in), nil
}

// ReadRawBlock is [ReadBlock] that returns all that stands before the empty line,
// whether fields or not. It refuses that if it is too long.
func ReadRawBlock(r io.Reader) (b *Block, raw []byte, err error) {
	if b, _, err = ReadBlock(r); err != nil {
		return nil, nil, err
	}
	for _, field := range b.fields {
		raw = append(raw, field.lines...)
	}
	if raw = append(raw, b.stray...); len(raw) > maxBlock {
		return nil, nil, ErrLongHeader
	}
	return b, raw, nil
}

// readToBlankLine stops early once it has passed maxBlock by enough to tell
// whether the last line is a field.
func readToBlankLine(in *bufio.Reader) (head []byte) {
	for inLine := false; len(head) <= maxBlock+maxFieldName; {
		if start, _ := in.Peek(len("\r\n")); len(start) == 0 || !inLine && isBlankLine(start) {
			break
		}
		piece, err := in.ReadSlice('\n')
		head, inLine = append(head, piece...), err != nil
	}
	return head
}

// Complete reports whether the fields reach the empty line, or the end of the
// message. If not, a lenient reader may find more of them in the rest.
func (b *Block) Complete() bool { return len(b.stray) == 0 }

// Count says how many fields have the name.
func (b *Block) Count(name string) int { return len(b.named(name)) }

// Values returns the value of each field that has the name, unfolded but not
// decoded. It need not be UTF-8.
func (b *Block) Values(name string) []string {
	var values []string
	for _, field := range b.named(name) {
		values = append(values, field.value())
	}
	return values
}

// Mailboxes returns the mailboxes in every field that has the name, with each
// group replaced by its members.
func (b *Block) Mailboxes(name string) []Mailbox {
	var list []Mailbox
	label := b.known().charset()
	for _, value := range b.Values(name) {
		list = append(list, parseMailboxes(fieldText(label, []byte(value)))...)
	}
	return list
}

// Header returns what the fields say.
func (b *Block) Header() Header { return b.known().header() }

func (b *Block) known() fields { return readFields(bufio.NewReader(bytes.NewReader(b.Bytes()))) }

func (b *Block) named(name string) []rawField {
	var found []rawField
	for _, field := range b.fields {
		if strings.EqualFold(field.name, name) {
			found = append(found, field)
		}
	}
	return found
}

// Delete removes every field that has the name.
func (b *Block) Delete(name string) {
	b.fields = slices.DeleteFunc(b.fields, func(f rawField) bool { return strings.EqualFold(f.name, name) })
}

// Prepend puts a field before the others. No value can start another field:
// it is folded at its line ends, or at its spaces if it has none, and any other
// control character becomes a space. The name is the program's own, so Prepend
// panics if it is not valid.
func (b *Block) Prepend(name, value string) {
	b.fields = slices.Insert(b.fields, 0, newRawField(name, value))
}

// Append is like [Block.Prepend], but puts the field after the others.
func (b *Block) Append(name, value string) {
	if last := len(b.fields) - 1; last >= 0 && !bytes.HasSuffix(b.fields[last].lines, []byte("\n")) {
		b.fields[last].lines = slices.Concat(b.fields[last].lines, []byte("\r\n"))
	}
	b.fields = append(b.fields, newRawField(name, value))
}

func newRawField(name, value string) rawField {
	lower, length := fieldName([]byte(name + ":"))
	if lower == "" || length != len(lower)+1 || length != len(name)+1 {
		panic(fmt.Sprintf("letter: %q cannot name a header field", name))
	}
	var lines []string
	for line := range strings.Lines(value) {
		switch text := strings.Trim(syntax.OneLine(line), " "); {
		case text == "": // a line of white space may be taken for the empty one
		case lines != nil && line[0] == '\t':
			lines = append(lines, "\t"+text)
		default:
			lines = append(lines, " "+text)
		}
	}
	if len(lines) == 1 && !strings.Contains(lines[0], "  ") {
		return rawField{lower, []byte(formatField(name, strings.Split(lines[0][1:], " ")))}
	}
	return rawField{lower, []byte(name + ":" + strings.Join(lines, "\r\n") + "\r\n")}
}

// Bytes returns the fields. It adds an empty line only where the message began
// with white space, which would otherwise continue a field that was added.
func (b *Block) Bytes() []byte {
	var out []byte
	for _, field := range b.fields {
		out = append(out, field.lines...)
	}
	if len(out) > 0 && isFolded(b.stray) {
		out = append(out, '\r', '\n')
	}
	return out
}
