package mail

import (
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

const (
	secretSubject, secretBody    = "SubjectMarzipan", "BodyQuicksilver"
	secretFile, secretContent    = "FilenameObsidian", "ContentTamarind"
	secretFolder, secretImported = "FolderPeriwinkle", "ImportedLabyrinth"
	secretKeyword                = "KeywordHarpsichord"
)

// confidential returns a mail with a secret in every part.
func confidential(from, to string, size int) string {
	var attachment strings.Builder
	for line := range strings.Lines(filler(secretContent, size/2)) {
		attachment.WriteString(base64.StdEncoding.EncodeToString([]byte(line)) + "\r\n")
	}
	return "Content-Type: multipart/mixed; boundary=b\r\n" + compose(from, to, fmt.Sprint(secretSubject, " ", size),
		"--b\r\n\r\n"+filler(secretBody, size/2)+"--b\r\nContent-Disposition: attachment; filename="+secretFile+
			"\r\nContent-Transfer-Encoding: base64\r\n\r\n"+attachment.String()+"--b--")
}

// openFiles returns what is in the files that a process has open, by name.
// That includes those which have been deleted.
func openFiles(pid int) map[string][]byte {
	files := map[string][]byte{}
	links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid)) // The pattern is well formed.
	for _, link := range links {
		// The number may come to mean a pipe, so it is the opened file that is asked.
		file, err := os.OpenFile(link, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			continue // It is a socket, or has been closed.
		}
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			name, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", file.Fd()))
			files[link+" "+name], _ = io.ReadAll(file)
		}
		file.Close()
	}
	return files
}

func TestTheSearchForLeaksSeesDeletedFiles(t *testing.T) {
	file, err := os.Open(rig.WriteFile(t, "spool", secretBody))
	check.OK(t, err)
	defer file.Close()
	check.OK(t, os.Remove(file.Name()))
	for name, content := range openFiles(os.Getpid()) {
		if strings.HasSuffix(name, "spool (deleted)") && rig.Leaks(content, secretBody) {
			return
		}
	}
	t.Error("the file was missed")
}

// wantNoPlaintext searches the server's directories, its log and its open files.
func (s *site) wantNoPlaintext(when string) {
	s.t.Helper()
	places := map[string][]byte{}
	if s.Running() {
		places = openFiles(s.Command.Process.Pid)
	}
	places["the log"] = []byte(s.Stdout.String() + s.Stderr.String())
	for _, dir := range []string{s.Dir, s.Tmp} {
		for path := range rig.FilesIn(dir) {
			content, _ := os.ReadFile(path) // It may have gone, or be a socket.
			places[path] = append([]byte(path), content...)
		}
	}
	if !rig.Leaks(places[filepath.Join(s.Dir, "store.db")], s.Domain) {
		s.t.Fatal("the search misses what a server does know")
	}
	wantNoSecret(s.t, when, places)
}

func wantNoSecret(t *testing.T, when string, places map[string][]byte) {
	t.Helper()
	for place, content := range places {
		for _, secret := range []string{secretSubject, secretBody, secretFile, secretContent, secretFolder, secretImported, secretKeyword} {
			if rig.Leaks(content, secret) || rig.Leaks(content, strings.ToLower(secret)) || rig.Leaks(content, strings.ToUpper(secret)) {
				t.Errorf("%s, %q is in %s", when, secret, place)
			}
		}
	}
}

// bytesRead returns how much the server has read so far, from anywhere.
func (s *site) bytesRead() (n int) {
	s.t.Helper()
	_, err := fmt.Sscanf(string(rig.ReadFile(s.t, fmt.Sprintf("/proc/%d/io", s.Command.Process.Pid))), "rchar: %d", &n)
	check.OK(s.t, err)
	return n
}

// wantNoSpool sends a mail, and searches while the server waits for its end.
func (s *site) wantNoSpool(way string, w io.WriteCloser, mail string) {
	s.t.Helper()
	const buffered = 16 << 10 // at most, by the client
	before, most := s.bytesRead(), len(mail)-100
	_, err := io.WriteString(w, mail[:most])
	check.OK(s.t, err)
	rig.Await(s.t, "the server has read most of it", func() bool { return s.bytesRead()-before > most-buffered })
	s.wantNoPlaintext("during " + way)
	_, err = io.WriteString(w, mail[most:])
	check.OK(s.t, err)
	check.OK(s.t, w.Close())
}

func TestNoPlaintextReachesTheServersDisk(t *testing.T) {
	t.Parallel()
	const small, big = 400, 2 * rig.Large
	s := newSite(t).open()
	alice, bob := s.hosted("alice"), s.AddUser("bob")
	mx, submission, folders := s.fromOutside(), alice.submission(), alice.login()

	check.OK(t, mx.post(confidential(stranger, alice.address, small), alice.address, bob.Address))
	data, err := mx.begin(alice.address, bob.Address)
	check.OK(t, err)
	s.wantNoSpool("MX", data, confidential(stranger, alice.address, big))

	// The stranger's server never greets, so that mail stays on its way out. The
	// address that is nowhere brings a delivery report, which repeats the subject.
	remote, err := net.Listen("tcp", s.remote)
	check.OK(t, err)
	defer remote.Close()
	data, err = submission.begin(stranger, bob.Address)
	check.OK(t, err)
	s.wantNoSpool("submission", data, confidential(alice.address, stranger, big))
	check.OK(t, submission.post(confidential(alice.address, stranger, small), stranger, bob.Address, "nobody@nowhere.example"))
	check.OK(t, remote.(*net.TCPListener).SetDeadline(time.Now().Add(rig.Patience)))
	stalled, err := remote.Accept()
	check.OK(t, err)
	defer stalled.Close()
	s.wantNoPlaintext("during relaying")

	check.OK(t, folders.Create(secretFolder, nil).Wait())
	uid, mail := folders.mustPut(secretFolder, confidential(bob.Address, alice.address, small)), confidential(bob.Address, alice.address, big)
	appending := folders.Append(secretFolder, int64(len(mail)), nil)
	s.wantNoSpool("APPEND", appending, mail)
	_, err = appending.Wait()
	check.OK(t, err)
	folders.awaitCount(secretFolder, 2)
	folders.flag(uid, secretKeyword)

	source := t.TempDir()
	for _, size := range []int{small, big} {
		check.OK(t, os.WriteFile(filepath.Join(source, fmt.Sprint(size, ".eml")), []byte(confidential(stranger, bob.Address, size)), 0o600))
	}
	importing := s.Start("user", "import", "alice", source, "--into", secretImported, "--json")
	rig.Await(t, "the import ends", func() bool {
		if !importing.Running() {
			return true
		}
		open := openFiles(importing.Command.Process.Pid)
		maps.DeleteFunc(open, func(name string, _ []byte) bool { return strings.Contains(name, source) })
		wantNoSecret(t, "during the import", open)
		return false
	})
	importing.Exits(0)

	for folder, count := range map[string]int{"INBOX": 3, "Sent": 2, secretFolder: 2, secretImported: 2} {
		rig.Await(t, folder+" exists", func() bool { _, err := folders.Select(folder, nil).Wait(); return err == nil })
		folders.awaitCount(folder, count)
		if found := folders.search(imap.SearchCriteria{Body: []string{secretBody}}); len(found) != 2 {
			t.Errorf("SEARCH finds %v in %s", found, folder)
		}
	}
	s.wantNoPlaintext("during a login")
	s.Stop()
	s.wantNoPlaintext("afterwards")
}
