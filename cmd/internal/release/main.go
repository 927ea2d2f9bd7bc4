// Release builds what is handed to users: a .deb and an archive for each platform,
// and their SHA256SUMS. Run it in a clone:
//
//	go run ./cmd/internal/release -version 1.0.0 [-platforms linux/amd64,darwin/arm64] [-out dist]
//
// It needs only Go, with which it installs nfpm below GOPATH the first time.
package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	platforms = []platform{{"linux", "amd64"}, {"linux", "arm64"}, {"darwin", "amd64"}, {"darwin", "arm64"}, {"windows", "amd64"}, {"windows", "arm64"}}
	host      = platform{runtime.GOOS, runtime.GOARCH}

	versionPattern = regexp.MustCompile(`^\d+\.\d+\.\d+(-[0-9A-Za-z]+(\.[0-9A-Za-z]+)*)?$`)
)

type platform struct{ os, arch string }

func (p platform) String() string { return p.os + "/" + p.arch }

// programs returns the names of those that the platform has.
func (p platform) programs() []string {
	if p.os == "windows" {
		return []string{"ums"}
	}
	return []string{"ums", "umsd"}
}

func parsePlatforms(list string) (chosen []platform, err error) {
	for name := range strings.SplitSeq(list, ",") {
		i := slices.IndexFunc(platforms, func(p platform) bool { return p.String() == strings.TrimSpace(name) })
		if i < 0 {
			return nil, fmt.Errorf("%q is not one of %v", name, platforms)
		}
		if !slices.Contains(chosen, platforms[i]) {
			chosen = append(chosen, platforms[i])
		}
	}
	return chosen, nil
}

// release is one run of this program.
type release struct {
	version, maintainer string
	platforms           []platform
	// quick builds as a plain go build does, whose cache then serves.
	quick bool
	// date is that of every file.
	date time.Time
	// root is the module's directory; work is removed at the end.
	root, work, out string
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("release: ")
	r := release{platforms: platforms, date: time.Now().UTC().Truncate(time.Second)}
	if epoch, err := strconv.ParseInt(os.Getenv("SOURCE_DATE_EPOCH"), 10, 64); err == nil {
		r.date = time.Unix(epoch, 0).UTC()
	}
	flag.StringVar(&r.version, "version", r.date.Format("0.0.0-dev.20060102150405"), "the `version`, like 1.2.0 or 1.2.0-rc.1")
	flag.Func("platforms", fmt.Sprintf("a `list` with commas (default all of %v)", platforms), func(list string) (err error) {
		r.platforms, err = parsePlatforms(list)
		return err
	})
	flag.StringVar(&r.out, "out", "", "the `directory` to write to (default dist in the clone)")
	flag.StringVar(&r.maintainer, "maintainer", "The ums authors <ums@example.org>", "whom the .deb names, as `NAME <ADDRESS>`")
	flag.BoolVar(&r.quick, "quick", false, "for tests: reuse the build cache, at the cost of static programs and trimmed paths")
	tools := flag.Bool("tools", false, "only install nfpm")
	flag.Parse()
	if r.version = strings.TrimPrefix(r.version, "v"); flag.NArg() > 0 || !versionPattern.MatchString(r.version) {
		log.Print("give flags only, and a version like 1.2.0 or 1.2.0-rc.1")
		flag.Usage()
		os.Exit(2)
	}
	var err error
	if *tools {
		_, err = nfpm()
	} else {
		err = r.make()
	}
	if err != nil {
		log.Fatal(err)
	}
}

// make prints the path of each file that it has made.
func (r release) make() (err error) {
	root, err := output(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "example.org/ums"))
	if err != nil {
		return fmt.Errorf("%w; run this in a clone of ums", err)
	}
	r.root = strings.TrimSpace(string(root))
	if r.out, err = filepath.Abs(cmp.Or(r.out, filepath.Join(r.root, "dist"))); err != nil {
		return err
	}
	if r.work, err = os.MkdirTemp("", "ums-release-"); err != nil {
		return err
	}
	defer os.RemoveAll(r.work)
	if err := cmp.Or(os.MkdirAll(r.out, 0o755), r.build(host)); err != nil {
		return err
	}
	papers, err := r.papers()
	if err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, p := range r.platforms {
		names, err := r.pack(p, papers)
		if err != nil {
			return fmt.Errorf("%s: %w", p, err)
		}
		for _, name := range names {
			data, err := os.ReadFile(filepath.Join(r.out, name))
			if err != nil {
				return err
			}
			fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(data), name)
			fmt.Println(filepath.Join(r.out, name))
		}
	}
	return os.WriteFile(filepath.Join(r.out, "SHA256SUMS"), sums.Bytes(), 0o644)
}

// pack returns the names of the files that it makes for a platform.
func (r release) pack(p platform, papers papers) ([]string, error) {
	if p != host {
		if err := r.build(p); err != nil {
			return nil, err
		}
	}
	contents, err := r.contents(p, papers)
	if err != nil {
		return nil, err
	}
	archive, err := r.archive(p, contents)
	if err != nil || p.os != "linux" {
		return []string{archive}, err
	}
	deb, err := r.deb(p, contents)
	return []string{archive, deb}, err
}

func (r release) binDir(p platform) string { return filepath.Join(r.work, p.os+"-"+p.arch) }

func (r release) build(p platform) error {
	log.Printf("building for %s", p)
	args := []string{"build", "-buildvcs=false", "-ldflags", "-s -w -X example.org/ums/cmd/internal/cli.released=" + r.version, "-o", r.binDir(p) + "/"}
	env := append(os.Environ(), "GOOS="+p.os, "GOARCH="+p.arch)
	if !r.quick {
		args, env = append(args, "-trimpath"), append(env, "CGO_ENABLED=0")
	}
	for _, name := range p.programs() {
		args = append(args, "./cmd/"+name)
	}
	build := exec.Command("go", args...)
	build.Dir, build.Env = r.root, env
	_, err := output(build)
	return err
}

// output runs a command, whose complaints go to standard error.
func output(command *exec.Cmd) ([]byte, error) {
	command.Stderr = os.Stderr
	out, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", command, err)
	}
	return out, nil
}
