package main

import (
	"log/slog"
	"reflect"
	"slices"
	"strings"
)

// reload reads the settings again and applies those that can change. All that can fail
// comes first, so a mistake changes nothing.
func (s *service) reload() error {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	next, err := s.read()
	if err != nil {
		return err
	}
	p := s.premises.Load()
	// A node has a certificate in every term.
	canChange := func(name string) bool { return s.started.canChange(name, next, p == nil || p.certificates != nil) }
	if p == nil {
		err = next.checkFiles(s.dir, s.log)
	} else {
		err = p.change(s.applied, next)
	}
	if err != nil {
		return err
	}
	s.book.Set(next.LogLevel.level, next.LogFormat.json)

	changed := slices.DeleteFunc(differences(s.applied, next), func(name string) bool { return !canChange(name) })
	if waiting := slices.DeleteFunc(differences(s.started, next), canChange); len(waiting) > 0 {
		s.log.Warn("these settings change only at a restart", "settings", strings.Join(waiting, ","))
	}
	s.log.Info("settings reloaded", "changed", strings.Join(changed, ","))
	s.applied = next
	return nil
}

// checkFiles reads the files that the settings name, which a node needs only once it leads.
func (s settings) checkFiles(dir string, log *slog.Logger) error {
	_, err := s.agent(dir)
	if err == nil {
		_, err = s.smarthost(dir)
	}
	if err == nil && s.TLS.CertFile != "" {
		_, err = s.findCertificates(dir, nil, nil, log)
	}
	return err
}

// change applies what can change of next, or after an error nothing.
func (p *premises) change(was, next settings) (err error) {
	if p.term != nil {
		next.borrow(p.term.Ports)
	}
	if _, err := next.agent(p.dir); err != nil {
		return err
	}
	carrier, certificates := p.carrier.Load(), p.certificates
	if p.canChange("smarthost", next, false) && p.sends() {
		if carrier, err = p.newCarrier(next); err != nil {
			return err
		}
	}
	if next.TLS.CertFile != "" {
		if certificates, err = next.findCertificates(p.dir, nil, nil, p.log); err != nil {
			return err
		}
	}

	p.carrier.Store(carrier)
	if p.canChange("tls.cert_file", next, p.certificates != nil) {
		p.certificates.Replace(certificates)
	}
	if p.sends() {
		p.agent.SetMaxMail(int64(next.Mail.MaxSize))
		p.office.Lists.MaxSize.Store(int64(next.Mail.MaxSize))
	}
	if p.mx != nil && (next.Mail.MaxSize != was.Mail.MaxSize || !slices.Equal(next.Mail.Milters, was.Mail.Milters)) {
		p.mx.Relieve(p.newMX(next.Mail))
	}
	p.agent.SetRoom(int64(next.Quota), int64(next.Headroom))
	return nil
}

// canChange reports whether a server that was started with s can take a setting from next.
func (s settings) canChange(name string, next settings, hasCertificate bool) bool {
	switch section, _, _ := strings.Cut(name, "."); {
	case section == "smarthost":
		// Users and peers are told once whether this server sends internet mail at all.
		return next.sends() == s.sends()
	case name == "tls.cert_file", name == "tls.key_file":
		// Whether the web port speaks TLS is settled as it opens, and ACME renews for good.
		settled := s.TLS.ACME || s.TLS.CertFile == "" && s.Web.Listen.text != ""
		return !settled && hasCertificate && next.TLS.CertFile != ""
	}
	return slices.Contains([]string{"quota", "headroom", "log_level", "log_format", "mail.max_size", "mail.milters"}, name)
}

// differences names the settings that are not the same in both, as in "mail.max_size".
func differences(a, b settings) []string {
	return differing("", reflect.ValueOf(a), reflect.ValueOf(b))
}

func differing(section string, a, b reflect.Value) (names []string) {
	for _, field := range reflect.VisibleFields(a.Type()) {
		name, x, y := field.Tag.Get("toml"), a.FieldByIndex(field.Index), b.FieldByIndex(field.Index)
		switch {
		case name == "":
		case x.Kind() == reflect.Struct && slices.ContainsFunc(reflect.VisibleFields(x.Type()), reflect.StructField.IsExported):
			names = append(names, differing(name+".", x, y)...)
		case !reflect.DeepEqual(x.Interface(), y.Interface()):
			names = append(names, section+name)
		}
	}
	return names
}
