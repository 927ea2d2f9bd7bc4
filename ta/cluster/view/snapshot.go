package view

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"go.etcd.io/bbolt"

	"example.org/ums/internal/durable"
	"example.org/ums/internal/kv"
	"example.org/ums/ta/store"
)

// WriteSnapshot writes the store, and the files and directories that have the given names,
// as a tar archive. Each database is as it was at some moment meanwhile.
func (v *View) WriteSnapshot(to io.Writer, names []string) error {
	archive := tar.NewWriter(to)
	for _, root := range append([]string{store.File}, names...) {
		err := walk(os.DirFS(v.dir), root, func(name string, info fs.FileInfo) error {
			switch {
			case info.IsDir():
				return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name})
			case isDatabase(name):
				return v.addDatabase(archive, name)
			}
			return v.addFile(archive, name)
		})
		if err != nil {
			return err
		}
	}
	return archive.Close()
}

func (v *View) addDatabase(archive *tar.Writer, name string) error {
	db, err := v.files.use(name, false)
	if err != nil {
		return err
	}
	var whole bytes.Buffer
	err = db.View(func(tx *bbolt.Tx) error {
		if tx.Size() > small {
			return addContent(archive, name, tx.Size(), tx)
		}
		_, err := tx.WriteTo(&whole)
		return err
	})
	if err = errors.Join(err, v.files.release(db)); err != nil || whole.Len() == 0 {
		return err
	}
	return addContent(archive, name, int64(whole.Len()), &whole)
}

func addContent(archive *tar.Writer, name string, size int64, content io.WriterTo) error {
	if err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: name, Size: size}); err != nil {
		return err
	}
	_, err := content.WriteTo(archive)
	return err
}

func (v *View) addFile(archive *tar.Writer, name string) error {
	file, err := os.Open(v.path(name))
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err == nil {
		err = archive.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: name, Size: info.Size()})
	}
	if err == nil {
		_, err = io.CopyN(archive, file, info.Size())
	}
	return err
}

// Fill replaces the store, and the directories among the given names, with a snapshot. It
// reads every page of the store, and gives an [ErrAstray] if that shows damage which the
// file itself cannot mend. After any error the directory is of no use until it is filled.
func Fill(ctx context.Context, dir string, names []string, from io.Reader) error {
	for _, name := range append([]string{store.File}, names...) {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && (info.IsDir() || isDatabase(name)) {
			if err := remove(filepath.Join(dir, name)); err != nil {
				return err
			}
		}
	}
	if err := unpack(dir, tar.NewReader(from)); err != nil {
		return err
	}
	flaws, err := kv.Survey(ctx, filepath.Join(dir, store.File), time.Second)
	for _, flaw := range flaws {
		if !flaw.Mendable() && flaw.Structural() {
			return fmt.Errorf("%w: %s", ErrAstray, flaw)
		}
	}
	return astray(err)
}

func unpack(dir string, archive *tar.Reader) error {
	for {
		header, err := archive.Next()
		switch {
		case err == io.EOF: //nolint:errorlint // A failure that wraps it is not the archive's end.
			return nil
		case err != nil:
			return err
		case !fs.ValidPath(header.Name):
			return fmt.Errorf("a snapshot has the name %.80q", header.Name)
		case header.Typeflag == tar.TypeDir:
			err = durable.MkdirAll(filepath.Join(dir, header.Name))
		default:
			err = unpackFile(filepath.Join(dir, header.Name), archive)
		}
		if err != nil {
			return err
		}
	}
}

// unpackFile has one name for all its temporary files, so that crashes cannot pile them up.
func unpackFile(path string, content io.Reader) error {
	if err := durable.MkdirAll(filepath.Dir(path)); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(filepath.Dir(path), "filling.tmp"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if _, err := io.Copy(file, content); err != nil {
		return errors.Join(err, file.Close())
	}
	return durable.Commit(file, path)
}
