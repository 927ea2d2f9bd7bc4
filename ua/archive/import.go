package archive

import (
	"context"
	"crypto/x509"
	"errors"
	"strings"

	"example.org/ums/ua"
	"example.org/ums/ua/intake"
)

// Importer takes what [Import] reads. An [*intake.Importer] is one.
type Importer interface {
	Add(context.Context, intake.Message) error
	KeepFolder(ctx context.Context, name string) error
	Skip(ctx context.Context, folder string, keys []string) ([]bool, error)
	Fail(name string, why error)
}

// Watcher hears how an import or export goes.
type Watcher interface {
	// Progress says how far the work on a folder has come, in any unit.
	Progress(folder string, done, total int64)
	// Note says what was passed over, where that is no failure.
	Note(text string)
}

// ImportOptions adjust an import. Only Watcher must be set.
type ImportOptions struct {
	// Into is the folder for the mail of one file or folder, and the parent of any others.
	Into    ua.Folder
	Watcher Watcher
	// Password is asked for that of an IMAP account.
	Password func(account string) (string, error)
	// Authorities, if set, are the only ones to vouch for an IMAP server.
	Authorities *x509.CertPool
}

// SourceError says why a file or directory cannot be imported at all.
type SourceError struct {
	Source string
	Why    error
}

func (e *SourceError) Error() string { return "cannot import " + e.Source + ": " + e.Why.Error() }

// Unwrap returns the cause.
func (e *SourceError) Unwrap() error { return e.Why }

// Import reads a file, a directory, or an imaps:// or imap:// URL. It tells the
// importer of each part that it cannot read, and goes on; an error means that it
// could not go on.
func Import(ctx context.Context, source string, to Importer, options ImportOptions) error {
	r := &reading{to: to, ImportOptions: options}
	if strings.Contains(source, "://") {
		return r.remote(ctx, source)
	}
	return r.local(ctx, source)
}

// reading is one import.
type reading struct {
	ImportOptions
	to Importer
}

// add imports a message, or reports that it cannot be read.
func (r *reading) add(ctx context.Context, m intake.Message) error {
	m.Flags = mendFlags(m.Flags)
	err := r.to.Add(ctx, m)
	if errors.Is(err, intake.ErrUnreadable) {
		r.to.Fail(m.Name, err)
		return nil
	}
	return err
}

// keep imports a folder that has no mail.
func (r *reading) keep(ctx context.Context, folder string) error {
	if isStandard(folder) {
		return nil
	}
	return r.to.KeepFolder(ctx, folder)
}
