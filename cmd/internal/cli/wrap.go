package cli

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
)

// widestText is as long as a line of prose gets, however wide the terminal.
const widestText = 100

// Fit breaks a result into lines on a terminal, so that no word is split.
// Anywhere else it stays one line.
func (s *Shell) Fit(text string) []string {
	if columns := Columns(s.Out); columns > 0 {
		return wrap(text, min(columns, widestText))
	}
	return []string{text}
}

// fitHelp lays out the help of all commands for a terminal.
func fitHelp(root *cobra.Command, columns int) {
	columns = min(columns, widestText)
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages ", fmt.Sprintf(".FlagUsagesWrapped %d ", columns)))
	walk(root, func(command *cobra.Command) {
		if command.Example == "" {
			return // It is one of cobra's own, which has code amid its prose.
		}
		paragraphs := strings.Split(command.Long, "\n\n")
		for i, paragraph := range paragraphs {
			paragraphs[i] = strings.Join(wrap(paragraph, columns), "\n")
		}
		command.Long = strings.Join(paragraphs, "\n\n")
	})
}

// wrap fills lines that are shorter than a width, but for a word that is not.
func wrap(text string, width int) []string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && utf8.RuneCountInString(lines[last]+" "+word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
