package archive

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"example.org/ums/internal/durable"
	"example.org/ums/keys"
)

// The files that an export keeps for itself.
const (
	manifestName = ".ums-export"
	lockName     = ".ums-export.lock"
	tempName     = ".ums-writing"
)

// manifest says what a directory is an export of.
type manifest struct {
	Account keys.Address `json:"account"`
	Format  Format       `json:"format"`
	// Folders has the exact name of each folder, by its path with slashes. Not
	// every name can be spelled as a path.
	Folders map[string]string `json:"folders"`
}

// readManifest returns the zero manifest for a directory that has none.
func readManifest(dir fs.FS) (m manifest, _ error) {
	const limit = 16 << 20
	info, err := fs.Stat(dir, manifestName)
	if errors.Is(err, fs.ErrNotExist) {
		return m, nil
	}
	if err == nil && (!info.Mode().IsRegular() || info.Size() > limit) {
		err = errors.New("it is not a list of folders")
	}
	var data []byte
	if err == nil {
		data, err = fs.ReadFile(dir, manifestName)
	}
	if err == nil {
		err = json.Unmarshal(data, &m)
	}
	for path := range m.Folders {
		if !filepath.IsLocal(filepath.FromSlash(path)) {
			err = fmt.Errorf("the path %q leads elsewhere", path)
		}
	}
	if err != nil {
		return manifest{}, fmt.Errorf("cannot read %s: %w; without that file, the mail can still be imported", manifestName, withoutPath(err))
	}
	return m, nil
}

func (m manifest) write(dir string) error {
	data, err := json.MarshalIndent(m, "", "\t")
	if err != nil {
		return err
	}
	return durable.WriteFile(filepath.Join(dir, manifestName), append(data, '\n'))
}

// place returns the path of a folder, giving it one that no other has if need be.
func (m manifest) place(folder string, l layout) string {
	taken := map[string]bool{}
	for path, name := range m.Folders {
		if name == folder {
			return path
		}
		taken[strings.ToLower(path)] = true // Some file systems ignore letter case.
	}
	path := l.path(folder, "")
	for n := 2; taken[strings.ToLower(path)]; n++ {
		path = l.path(folder, "~"+strconv.Itoa(n))
	}
	m.Folders[path] = folder
	return path
}

// fileLevels returns the levels of a folder's name as any file system takes them.
// Standard folders get the spelling that other programs expect.
func fileLevels(folder string) []string {
	levels := strings.Split(strings.Map(func(r rune) rune {
		if strings.ContainsRune(`\:*?"<>|`, r) {
			return '_'
		}
		return r
	}, folder), "/")
	if levels[0] == "inbox" {
		levels[0] = "INBOX"
	} else if isStandard(levels[0]) {
		levels[0] = strings.ToUpper(levels[0][:1]) + levels[0][1:]
	}
	return levels
}
