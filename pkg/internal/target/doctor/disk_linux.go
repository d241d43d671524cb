package doctor

import "syscall"

func freeSpace(dir string) (bytes int64, known bool) {
	var stat syscall.Statfs_t
	err := syscall.Statfs(dir, &stat)
	return int64(stat.Bavail) * stat.Bsize, err == nil
}
