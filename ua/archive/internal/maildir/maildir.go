// Package maildir knows how a Maildir spells flags and the names of folders, with
// the additions of Maildir++ and Dovecot.
package maildir

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// KeywordsFile is where Dovecot says which keyword each small letter stands for.
const KeywordsFile = "dovecot-keywords"

var capitals = map[rune]string{'D': `\Draft`, 'F': `\Flagged`, 'R': `\Answered`, 'S': `\Seen`, 'T': `\Deleted`}

// info ends the name of a file. Where a name cannot have a colon, programs use
// another mark.
var info = regexp.MustCompile(`[:;!\x{f022}\x{f03a}]2,([A-Za-z]*)(?:,.*)?$`)

// Keywords are those of one folder, by letter.
type Keywords [26]string

// ReadKeywords reads a [KeywordsFile].
func ReadKeywords(file io.Reader) (k Keywords, _ error) {
	const limit = 64 << 10
	lines := bufio.NewScanner(io.LimitReader(file, limit))
	for lines.Scan() {
		number, keyword, _ := strings.Cut(lines.Text(), " ")
		if i, err := strconv.Atoi(number); err == nil && 0 <= i && i < len(k) {
			k[i] = keyword
		}
	}
	return k, lines.Err()
}

// Bytes returns a [KeywordsFile].
func (k *Keywords) Bytes() (file []byte) {
	for i, keyword := range k {
		if keyword != "" {
			file = fmt.Appendf(file, "%d %s\n", i, keyword)
		}
	}
	return file
}

func (k *Keywords) index(keyword string) int {
	return slices.IndexFunc(k[:], func(known string) bool { return strings.EqualFold(known, keyword) })
}

// Learn gives a letter to a flag that needs one, and reports false if none is left.
func (k *Keywords) Learn(flag string) bool {
	if strings.HasPrefix(flag, `\`) || k.index(flag) >= 0 {
		return true
	}
	free := k.index("")
	if free >= 0 {
		k[free] = flag
	}
	return free >= 0
}

// Flags returns those in the name of a file, as IMAP spells them.
func (k *Keywords) Flags(name string) (flags []string) {
	match := info.FindStringSubmatch(name)
	if match == nil {
		return nil
	}
	for _, letter := range match[1] {
		flag := capitals[letter]
		if letter == 'P' {
			flag = "$Forwarded"
		} else if letter >= 'a' {
			flag = k[letter-'a']
		}
		if flag != "" {
			flags = append(flags, flag)
		}
	}
	return flags
}

// Name returns the name of a file, with other flags in it.
func (k *Keywords) Name(name string, flags []string) string {
	var letters []rune
	for letter, flag := range capitals {
		if slices.Contains(flags, flag) {
			letters = append(letters, letter)
		}
	}
	for _, flag := range flags {
		if i := k.index(flag); i >= 0 {
			letters = append(letters, 'a'+rune(i))
		}
	}
	slices.Sort(letters)
	mark := ":"
	if runtime.GOOS == "windows" {
		mark = ";"
	}
	return info.ReplaceAllString(name, "") + mark + "2," + string(letters)
}
