package catalog_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
	"example.org/ums/ua/catalog"
	"example.org/ums/ua/internal/quest"
)

// put saves a file whole, as an editor does.
func put(t *testing.T, path, content string) {
	t.Helper()
	check.OK(t, os.MkdirAll(filepath.Dir(path), 0o700))
	temp := filepath.Join(filepath.Dir(path), ".saving")
	check.OK(t, os.WriteFile(temp, []byte(content), 0o600))
	check.OK(t, os.Rename(temp, path))
}

// find returns one attribute of each answer to a query, which must reach an offer if it has any.
func find(t *testing.T, source quest.Source, query, attribute string) (values []string) {
	t.Helper()
	q := check.Must(filter.Parse(query))(t)
	for r := range source.Find(t.Context(), q) {
		values = append(values, r.Attrs[attribute].String())
	}
	if len(values) > 0 && !slices.ContainsFunc(source.Offers(), q.Reaches) {
		t.Errorf("%s reaches none of %v", query, source.Offers())
	}
	return values
}

func TestTableFollowsItsFile(t *testing.T) {
	path, warnings := filepath.Join(t.TempDir(), "books.csv"), make(chan error, 10)
	put(t, path, "title,price\nGerminal,12\n")
	table := check.Must(catalog.OpenTable(path, catalog.TableOptions{Warn: func(err error) { warnings <- err }}))(t)
	defer table.Close()
	check.Same(t, "columns", table.Columns(), []string{"title (text)", "price (number)"})

	changed := table.Changed()
	put(t, path, "Title;Price\nGerminal;12\nNana;7,5\n")
	<-changed
	check.Same(t, "after a save", find(t, table, "price < 10", "title"), []string{"Nana"})

	put(t, path, "title,price\nNana,7,5\n")
	if warning := (<-warnings).Error(); !strings.Contains(warning, "books.csv: row 2") {
		t.Errorf("the warning is %q", warning)
	}
	check.Same(t, "after a bad save", find(t, table, "price > 0", "title"), []string{"Germinal", "Nana"})

	changed = table.Changed()
	put(t, path, "title,price\n")
	<-changed
	check.Equal(t, "offers when emptied", len(table.Offers()), 0)
}

func TestTableRefusesUnknownOptions(t *testing.T) {
	check.Is(t, "--dates", check.Err(catalog.OpenTable("books.csv", catalog.TableOptions{Dates: "ymd"})), catalog.ErrOption)
}

func readWhole(t *testing.T, f *catalog.Folder, content string) error {
	piece := make([]byte, len(content))
	err := f.ReadFile(t.Context(), sha256.Sum256([]byte(content)), 0, piece)
	if err == nil {
		check.Equal(t, "content", string(piece), content)
	}
	return err
}

func TestFolderServesOnlyItsOwnFiles(t *testing.T) {
	top := t.TempDir()
	in := func(name string) string { return filepath.Join(top, "shared", name) }
	for name, content := range map[string]string{
		"a.PDF": "one", "sub/b.txt": "two", "other/c.txt": "six",
		"../outside/b.txt": "secret", ".git/config": "hidden", ".env": "hidden", "profile/keys": "keys",
		"sub/b.txt~": "hidden", "#a#": "hidden", "~$a.docx": "hidden", "$RECYCLE.BIN/old.txt": "hidden", "a.iso.part": "hidden",
	} {
		put(t, in(name), content)
	}
	check.OK(t, os.Symlink(in("../outside/b.txt"), in("link")))
	check.OK(t, os.Symlink("../outside", in("linked")))
	check.OK(t, os.Symlink(".env", in("env")))
	options := catalog.FolderOptions{Private: in("profile")}
	f := check.Must(catalog.OpenFolder(t.Context(), in("."), options))(t)
	defer f.Close()

	check.Same(t, "offered", find(t, f, "size >= 0", "path"), []string{"a.PDF", "other/c.txt", "sub/b.txt"})
	check.Same(t, "hash", find(t, f, `ext = "pdf"`, "sha256"), []string{fmt.Sprintf("%x", sha256.Sum256([]byte("one")))})
	check.OK(t, readWhole(t, f, "two"))
	for _, content := range []string{"secret", "hidden", "keys"} {
		check.Is(t, content, readWhole(t, f, content), wire.NotFound)
	}
	for _, offset := range []int64{-1, 2, 1<<63 - 1} {
		check.Is(t, "past the end", f.ReadFile(t.Context(), sha256.Sum256([]byte("one")), offset, make([]byte, 2)), wire.Invalid)
	}

	// The very files that were hashed are moved out, and links left in their place.
	for name, content := range map[string]string{"a.PDF": "one", "sub": "two"} {
		check.OK(t, os.Rename(in(name), in("../"+name)))
		check.OK(t, os.Symlink("../"+name, in(name)))
		check.Is(t, name, readWhole(t, f, content), wire.NotFound)
	}
	put(t, in("other/c.txt"), "ten")
	check.Is(t, "a replaced file", readWhole(t, f, "six"), wire.NotFound)

	put(t, in("profile/sub/more"), "keys")
	if _, err := catalog.OpenFolder(t.Context(), in("profile/sub"), options); !strings.Contains(fmt.Sprint(err), "your profile") {
		t.Errorf("offering part of the profile: %v", err)
	}
}

func TestFolderFollowsChanges(t *testing.T) {
	dir := t.TempDir()
	f := check.Must(catalog.OpenFolder(t.Context(), dir, catalog.FolderOptions{}))(t)
	defer f.Close()
	changed := f.Changed()
	put(t, filepath.Join(dir, "new", "a.txt"), "one")
	<-changed
	check.Same(t, "added", find(t, f, `name = "a.txt"`, "size"), []string{"3"})
	check.OK(t, readWhole(t, f, "one"))

	changed = f.Changed()
	check.OK(t, os.RemoveAll(filepath.Join(dir, "new")))
	<-changed
	check.Equal(t, "files left", f.Len(), 0)
}
