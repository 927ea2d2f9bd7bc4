package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"

	"example.org/ums/cmd/internal/cli"
)

// file is one of a release, at its path below a prefix such as /usr.
type file struct {
	path string
	data []byte
}

func (f file) mode() fs.FileMode {
	if path.Dir(f.path) == "bin" {
		return 0o755
	}
	return 0o644
}

// papers are the files that are the same on every platform.
type papers struct {
	docs []file
	// help has each program's man page and completions.
	help map[string][]file
}

var (
	manSections = map[string]int{"ums": 1, "umsd": 8}
	completions = [][2]string{
		{"bash", "share/bash-completion/completions/%s"},
		{"zsh", "share/zsh/site-functions/_%s"},
		{"fish", "share/fish/vendor_completions.d/%s.fish"},
	}
)

// papers asks the programs that were built for this machine.
func (r release) papers() (p papers, err error) {
	p.help = map[string][]file{}
	for _, name := range host.programs() {
		if p.help[name], err = r.help(name); err != nil {
			return p, err
		}
	}
	clone := os.DirFS(r.root)
	add := func(name string) error {
		data, err := fs.ReadFile(clone, name)
		p.docs = append(p.docs, file{"share/doc/ums/" + name, data})
		return err
	}
	if err := add("README.md"); err != nil {
		return p, err
	}
	err = fs.WalkDir(clone, "docs", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return add(name)
	})
	return p, err
}

func (r release) help(name string) ([]file, error) {
	ask := func(args ...string) ([]byte, error) {
		command := exec.Command(filepath.Join(r.binDir(host), name), args...)
		command.Env = append(os.Environ(), "UMSD_DATA="+r.work) // Not a server that this machine may have.
		return output(command)
	}
	text, err := ask(cli.OutlineCommand)
	if err != nil {
		return nil, err
	}
	var outlines []cli.Outline
	if err := json.Unmarshal(text, &outlines); err != nil {
		return nil, err
	}
	files := []file{{fmt.Sprintf("share/man/man%d/%s.%[1]d", manSections[name], name), r.manPage(outlines[0], outlines[1:])}}
	for _, c := range completions {
		script, err := ask("completion", c[0])
		if err != nil {
			return nil, err
		}
		files = append(files, file{fmt.Sprintf(c[1], name), script})
	}
	return files, nil
}

// contents returns all that a platform gets.
func (r release) contents(p platform, papers papers) ([]file, error) {
	files := slices.Clone(papers.docs)
	for _, name := range p.programs() {
		if p.os == "windows" {
			name += ".exe" // It has no help but its own.
		}
		program, err := os.ReadFile(filepath.Join(r.binDir(p), name))
		if err != nil {
			return nil, err
		}
		files = slices.Concat(files, []file{{"bin/" + name, program}}, papers.help[name])
	}
	if p.os == "linux" {
		files = append(files, file{"lib/systemd/system/umsd.service", debianFile("umsd.service")}, file{"lib/sysusers.d/ums.conf", debianFile("ums.sysusers")})
	}
	return files, nil
}
