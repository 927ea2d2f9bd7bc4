package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// archive writes the contents below one directory, and returns the archive's name.
func (r release) archive(p platform, contents []file) (string, error) {
	top := fmt.Sprintf("ums_%s_%s_%s", r.version, p.os, p.arch)
	name, write := top+".tar.gz", r.writeTar
	if p.os == "windows" {
		name, write = top+".zip", r.writeZip
	}
	var packed bytes.Buffer
	if err := write(&packed, top+"/", contents); err != nil {
		return "", err
	}
	return name, os.WriteFile(filepath.Join(r.out, name), packed.Bytes(), 0o644)
}

func (r release) writeTar(to io.Writer, prefix string, contents []file) error {
	compressed := gzip.NewWriter(to)
	archive := tar.NewWriter(compressed)
	for _, f := range contents {
		if err := archive.WriteHeader(&tar.Header{Name: prefix + f.path, Mode: int64(f.mode()), Size: int64(len(f.data)), ModTime: r.date}); err != nil {
			return err
		}
		if _, err := archive.Write(f.data); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func (r release) writeZip(to io.Writer, prefix string, contents []file) error {
	archive := zip.NewWriter(to)
	for _, f := range contents {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: prefix + f.path, Method: zip.Deflate, Modified: r.date})
		if err != nil {
			return err
		}
		if _, err := entry.Write(f.data); err != nil {
			return err
		}
	}
	return archive.Close()
}
