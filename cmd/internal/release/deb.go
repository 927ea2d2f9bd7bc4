package main

import (
	"bytes"
	"compress/gzip"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const nfpmVersion = "v2.48.0"

//go:embed debian
var debian embed.FS

func debianFile(name string) []byte {
	data, err := debian.ReadFile("debian/" + name)
	if err != nil {
		panic(err)
	}
	return data
}

// nfpm returns the path of that program, which it installs if need be.
func nfpm() (string, error) {
	goPath, err := output(exec.Command("go", "env", "GOPATH"))
	if err != nil {
		return "", err
	}
	dir := filepath.Join(filepath.SplitList(strings.TrimSpace(string(goPath)))[0], "ums-tools", "nfpm-"+nfpmVersion)
	path := filepath.Join(dir, "nfpm")
	if _, err = exec.LookPath(path); err != nil {
		log.Printf("installing nfpm %s in %s", nfpmVersion, dir)
		install := exec.Command("go", "install", "github.com/goreleaser/nfpm/v2/cmd/nfpm@"+nfpmVersion)
		install.Env = append(os.Environ(), "GOBIN="+dir)
		_, err = output(install)
	}
	return path, err
}

// packaging is nfpm's configuration. That is YAML, of which JSON is a part.
type packaging struct {
	Name        string            `json:"name"`
	Arch        string            `json:"arch"`
	Version     string            `json:"version"`
	Section     string            `json:"section"`
	Maintainer  string            `json:"maintainer"`
	Description string            `json:"description"`
	Depends     []string          `json:"depends"`
	Contents    []content         `json:"contents"`
	Scripts     map[string]string `json:"scripts"`
}

type content struct {
	Source      string `json:"src"`
	Destination string `json:"dst"`
	Info        struct {
		Mode fs.FileMode `json:"mode"`
	} `json:"file_info"`
}

// inDebian returns a file as Debian wants it, with its whole path.
func inDebian(f file) (file, error) {
	switch {
	case strings.HasPrefix(f.path, "lib/systemd/"):
		return file{"/" + f.path, f.data}, nil
	case strings.HasPrefix(f.path, "share/man/"):
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, err := writer.Write(f.data)
		err = errors.Join(err, writer.Close())
		return file{"/usr/" + f.path + ".gz", packed.Bytes()}, err
	}
	return file{"/usr/" + strings.Replace(f.path, "zsh/site-functions", "zsh/vendor-completions", 1), f.data}, nil
}

// deb writes the package, and returns its name.
func (r release) deb(p platform, contents []file) (string, error) {
	config := packaging{
		Name: "ums", Arch: p.arch, Version: r.version, Section: "mail", Maintainer: r.maintainer,
		Description: "federated, end-to-end encrypted mail and chat\n" +
			"umsd is a server that stores and delivers mail which it cannot read, and\n" +
			"exchanges mail with the rest of the internet. ums is its client.",
		Depends: []string{"ca-certificates", "init-system-helpers", "procps", "systemd | systemd-standalone-sysusers", "systemd | systemd-standalone-tmpfiles"},
		Scripts: map[string]string{},
	}
	stage := filepath.Join(r.work, "deb-"+p.arch)
	var staging error
	put := func(f file) string {
		path := filepath.Join(stage, f.path)
		staging = errors.Join(staging, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, f.data, 0o644))
		return path
	}
	for _, f := range contents {
		placed, err := inDebian(f)
		if err != nil {
			return "", err
		}
		c := content{Source: put(placed), Destination: placed.path}
		c.Info.Mode = f.mode()
		config.Contents = append(config.Contents, c)
	}
	for event, script := range map[string]string{"postinstall": "postinst", "preremove": "prerm", "postremove": "postrm"} {
		config.Scripts[event] = put(file{script, debianFile(script)})
	}
	text, err := json.Marshal(config)
	configFile := put(file{"nfpm.yaml", text})
	if err := errors.Join(err, staging); err != nil {
		return "", err
	}
	program, err := nfpm()
	if err != nil {
		return "", err
	}
	name := fmt.Sprintf("ums_%s_%s.deb", r.version, p.arch)
	pack := exec.Command(program, "package", "--packager", "deb", "--config", configFile, "--target", filepath.Join(r.out, name))
	pack.Env = append(os.Environ(), fmt.Sprintf("SOURCE_DATE_EPOCH=%d", r.date.Unix()))
	_, err = output(pack)
	return name, err
}
