package chat

import (
	"context"
	"fmt"

	tea "charm.land/bubbletea/v2"

	"example.org/ums/cmd/ums/internal/chat/field"
	"example.org/ums/cmd/ums/internal/chat/files"
	"example.org/ums/cmd/ums/internal/client"
)

// edit gives the terminal to the user's editor, and takes what that leaves of a
// field's text. Nothing is sent by it.
func (m *model) edit(f *field.Field) {
	text := f.Text()
	show(m, func(context.Context) (string, error) { return files.WriteDraft(m.profile, text) }, func(path string) {
		m.commands = append(m.commands, tea.ExecProcess(client.Editor(context.WithoutCancel(m.ctx), path), func(failure error) tea.Msg {
			return answer(func() {
				if failure != nil {
					m.failed(fmt.Errorf("the editor failed (%w); set $EDITOR", failure))
				}
				show(m, func(context.Context) (string, error) { return files.TakeDraft(path, field.MaxBytes) }, f.Set)
			})
		}))
	})
}
