package serve

import (
	"errors"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"

	"github.com/pollkeeper/pollkeeper/internal/cli/connect"
)

// hangups receives SIGHUP, which asks for a reload but is also what a closing terminal sends.
type hangups struct {
	signals  chan os.Signal
	terminal *os.File // nil unless the worker logs to one
}

func watchHangups(stderr io.Writer) hangups {
	h := hangups{signals: make(chan os.Signal, 1)}
	if file, ok := stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		h.terminal = file
	}
	signal.Notify(h.signals, syscall.SIGHUP)
	return h
}

func (h hangups) stop() { signal.Stop(h.signals) }

func (h hangups) terminalClosed() bool {
	return h.terminal != nil && !term.IsTerminal(int(h.terminal.Fd()))
}

// reload gives the session's worker the config that is now in the file, and logs how that went.
func (s *server) reload(session *connect.Session, logger *slog.Logger) {
	if err := s.tryReload(session); err != nil {
		logger.Error("the config was not reloaded, so the old one stays", "error", err)
	} else {
		logger.Info("Reloaded the config", "file", s.config.File)
	}
}

func (s *server) tryReload(session *connect.Session) error {
	switch info, err := os.Stat(s.config.File); {
	case s.config.File == "":
		return errors.New("the worker was started without --config")
	case err != nil:
		return err
	case !info.Mode().IsRegular(): // Reading a pipe again could block for ever.
		return errors.New(s.config.File + " is not a regular file, so it cannot be read again")
	}
	config, err := s.loadConfig()
	if err != nil {
		return err
	}
	return session.Reload(config)
}
