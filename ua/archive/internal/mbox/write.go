package mbox

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
)

// stampField ends the fields that a [Writer] puts in front of a message.
const stampField = "X-UMS-Export"

// stamp is the value of that field: a key, the exact time, and whether the
// message's last line had an end of its own.
type stamp struct {
	key      string
	received time.Time
	unended  bool
	end      int64 // the offset after the field
}

// The last word of a stamp. They have one length, so one can replace the other.
const (
	ended   = "eol=1"
	unended = "eol=0"
)

func parseStamp(value string) *stamp {
	words := strings.Fields(value)
	if len(words) != 3 {
		return nil
	}
	received, err := time.Parse(time.RFC3339Nano, words[1])
	if err != nil {
		return nil
	}
	return &stamp{key: words[0], received: received, unended: words[2] == unended}
}

// Writer fills a new file.
type Writer struct {
	file *os.File
	out  *bufio.Writer
	size int64
	last byte
	err  error // a failure to amend
	// keywords are all that the file will have.
	keywords []string
}

// NewWriter starts on an empty file, for messages that have some of these flags.
// Call Flush when done.
func NewWriter(file *os.File, flags []string) *Writer {
	return &Writer{file: file, out: bufio.NewWriterSize(file, bufferSize), keywords: keywordsIn(flags)}
}

// Write adds bytes as they are.
func (w *Writer) Write(p []byte) (int, error) {
	n, err := w.out.Write(p)
	if w.size += int64(n); n > 0 {
		w.last = p[n-1]
	}
	return n, err
}

// Flush passes all that was written to the file.
func (w *Writer) Flush() error { return cmp.Or(w.err, w.out.Flush()) }

// Add writes a message. Its key is one word, and its flags are IMAP's. If mail
// fails, the file is left as it was before; if the file does, so will Flush.
func (w *Writer) Add(key string, flags []string, received time.Time, mail io.Reader) error {
	start := w.size
	fmt.Fprintf(w, "%sMAILER-DAEMON %s\n", from, received.UTC().Format(time.ANSIC))
	if start == 0 && len(w.keywords) > 0 {
		// Dovecot erases any keyword that the first message does not declare.
		fmt.Fprintf(w, "X-IMAPbase: %d 0000000000 %s\n", time.Now().Unix(), strings.Join(w.keywords, " "))
	}
	fmt.Fprintf(w, "%s%s: %s %s %s\n", flagFields(flags), stampField, key, received.Format(time.RFC3339Nano), ended)
	patch := w.size - int64(len(ended+"\n"))
	if _, err := io.Copy(w, quote(mail)); err != nil {
		w.amend(func() error {
			w.size = start
			if err := w.file.Truncate(start); err != nil {
				return err
			}
			_, err := w.file.Seek(start, io.SeekStart)
			return err
		})
		return err
	}
	if w.last != '\n' {
		fmt.Fprint(w, "\n")
		w.amend(func() error {
			_, err := w.file.WriteAt([]byte(unended), patch)
			return err
		})
	}
	_, err := fmt.Fprint(w, "\n")
	return err
}

// amend changes what was written.
func (w *Writer) amend(change func() error) {
	if w.Flush() == nil {
		w.err = change()
	}
}

// Keep copies an entry of another file.
func (w *Writer) Keep(e Entry) error {
	if w.size == 0 && e.Key != "" {
		return w.Add(e.Key, e.Flags, e.Received, e.Open())
	}
	_, err := io.Copy(w, io.NewSectionReader(e.file, e.Start, e.End-e.Start))
	if err == nil && e.last == e.End { // It lacks the empty line that ends an entry.
		if w.last != '\n' {
			fmt.Fprint(w, "\n")
		}
		_, err = fmt.Fprint(w, "\n")
	}
	return err
}

// flagFields has all three fields, even if empty, so that they come before any
// old ones in the message.
func flagFields(flags []string) string {
	spelled := map[string]string{}
	for _, l := range letters {
		if slices.Contains(flags, l.flag) {
			spelled[l.field] += l.letter
		}
	}
	return fmt.Sprintf("Status: %sO\nX-Status: %s\nX-Keywords: %s\n", spelled["status"], spelled["x-status"], strings.Join(keywordsIn(flags), " "))
}

func keywordsIn(flags []string) []string {
	all := slices.Compact(slices.Sorted(slices.Values(flags)))
	return slices.DeleteFunc(all, func(flag string) bool { return strings.HasPrefix(flag, `\`) })
}
