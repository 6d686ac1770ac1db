package local

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"runtime"
	"strconv"
	"syscall"
)

// An account is who Postgres runs as. It refuses to run as root, so root lends
// it another user; anyone else has a nil credential and runs it as themselves.
type account struct{ credential *syscall.Credential }

func postgresAccount() (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		found, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, uidErr := strconv.ParseUint(found.Uid, 10, 32)
		gid, gidErr := strconv.ParseUint(found.Gid, 10, 32)
		if uidErr == nil && gidErr == nil {
			return account{&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, nil
		}
	}
	return account{}, errors.New("root cannot run Postgres, and there is no user postgres or nobody to run it as: start Allot as an ordinary user")
}

// give hands a tree over to the account, unless it is theirs already.
func (a account) give(dir string) error {
	if a.credential == nil {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	info, err := root.Stat(".")
	if err != nil || info.Sys().(*syscall.Stat_t).Uid == a.credential.Uid {
		return err
	}
	chown := func(path string) error { return root.Lchown(path, int(a.credential.Uid), int(a.credential.Gid)) }
	err = fs.WalkDir(root.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		return chown(path)
	})
	if err != nil {
		return err
	}
	// The top goes last, as its owner is the mark that the rest is done.
	return chown(".")
}

// command runs a Postgres program on the cluster in data.
func (a account) command(program, data string, args ...string) (*exec.Cmd, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: a.credential}
	if a.credential != nil && runtime.GOOS == "linux" {
		// The borrowed user may not be able to cross the directories above data
		// (/root is 0700). An inherited descriptor leads straight there, so
		// nobody's permissions have to be loosened.
		handle, err := os.Open(data)
		if err != nil {
			return nil, err
		}
		cmd.ExtraFiles, data = []*os.File{handle}, "/proc/self/fd/3"
	}
	cmd.Env = append(os.Environ(), "PGDATA="+data, "LC_ALL=C")
	return cmd, nil
}
