// Package migrate is what the commands that import and export mail have in common.
package migrate

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/archive"
	"example.org/ums/ua/intake"
)

const passwordVariable = "UMS_IMPORT_PASSWORD"

// Sources is help on what can be imported.
const Sources = `PATH is an mbox file, a Maildir, an .eml file, a directory of any of those (a Thunderbird profile,
an export from Apple Mail), or imaps://USER@HOST[:PORT]/[FOLDER]. The password for that is asked
for, or taken from $` + passwordVariable + ` or standard input. The source is never changed.

Folders, flags and dates are kept. Repeat the command to resume it, or to bring in newer mail:
nothing is imported twice. What cannot be read is named and passed over, and it then exits 1.`

// Import is a command that imports.
type Import struct {
	shell        *cli.Shell
	into, caFile string
	// room says how to get more of it, when the quota is full.
	room string
}

// NewImport gives a command its flags.
func NewImport(shell *cli.Shell, flags *pflag.FlagSet, room string) *Import {
	i := &Import{shell: shell, room: room}
	flags.StringVar(&i.into, "into", "", "the `FOLDER` for one file's mail, and the parent of a tree's folders (default: as the source names them)")
	flags.StringVar(&i.caFile, "ca-file", "", "trust the certificates in `FILE`, and no others, for an IMAP server")
	return i
}

// Run imports each source, and prints the totals.
func (i *Import) Run(ctx context.Context, importer *intake.Importer, sources []string) error {
	watcher := Watch(i.shell)
	options, err := i.options(watcher)
	if err != nil {
		return err
	}
	importer.Failed = watcher.Failed
	for _, source := range sources {
		err = archive.Import(ctx, source, importer, options)
		if refused, ok := errors.AsType[*archive.SourceError](err); ok && len(sources) > 1 {
			importer.Fail(refused.Source, refused.Why)
			err = nil
		}
		if err != nil {
			break
		}
	}
	err = cmp.Or(err, importer.Finish(ctx))
	watcher.End()
	return i.conclude(importer.Totals(), err)
}

func (i *Import) conclude(totals intake.Totals, err error) error {
	const repeat = "repeat the command: it goes on where it stopped"
	if err == nil || totals != (intake.Totals{}) {
		line := fmt.Sprintf("%s imported, %d already there, %d failed", cli.Count(totals.Imported, "message"), totals.Present, totals.Failed)
		err = cmp.Or(err, cli.Print(i.shell, totals, line))
	}
	switch {
	case errors.Is(err, wire.Full):
		return cli.Advise(err, i.room+", and then "+repeat)
	case err != nil && totals != (intake.Totals{}):
		return cli.Advise(err, repeat)
	case err == nil && totals.Failed > 0:
		return errors.New("not everything was imported; mend what is named above, and repeat the command")
	}
	return err
}

func (i *Import) options(watcher *Watcher) (options archive.ImportOptions, err error) {
	options = archive.ImportOptions{Watcher: watcher, Password: func(account string) (string, error) {
		watcher.End()
		return i.password(account)
	}}
	if i.into != "" {
		if options.Into, err = ua.ParseFolder(i.into); err != nil {
			return options, cli.Usagef("--into: %w", err)
		}
	}
	if i.caFile != "" {
		pem, err := os.ReadFile(i.caFile)
		if options.Authorities = x509.NewCertPool(); err == nil && !options.Authorities.AppendCertsFromPEM(pem) {
			err = fmt.Errorf("%s has no certificate in PEM form", i.caFile)
		}
		return options, err
	}
	return options, nil
}

func (i *Import) password(account string) (string, error) {
	if password := os.Getenv(passwordVariable); password != "" {
		return password, nil
	}
	if i.shell.Interactive() {
		return i.shell.Password("Password of " + cli.Line(account))
	}
	text, err := i.shell.ReadSecret("", nil)
	if text = strings.TrimRight(text, "\r\n"); err == nil && text == "" {
		err = cli.Usagef("there is no password for %s; give it on standard input, or in $%s", account, passwordVariable)
	}
	return text, err
}
