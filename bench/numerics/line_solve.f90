! One tridiagonal system down each column of explicit-shape arrays.
module kernel
  implicit none
contains
  subroutine line_solve(n, x, w, rhs)
    integer, intent(in) :: n
    real(8), intent(out) :: x(n, n), w(n, n)
    real(8), intent(in) :: rhs(n, n)
    real(8) :: pivot
    integer :: i, j
    do j = 1, n
      w(1, j) = 0
      x(1, j) = rhs(1, j)
      do i = 2, n
        pivot = 1 / (3 + rhs(i, j) - w(i - 1, j))
        w(i, j) = pivot
        x(i, j) = (rhs(i, j) - x(i - 1, j)) * pivot
      end do
      do i = n - 1, 1, -1
        x(i, j) = x(i, j) - w(i, j) * x(i + 1, j)
      end do
    end do
  end subroutine
end module

module driver
  use harness
  use kernel
  real(8), pointer :: x(:, :), w(:, :), rhs(:, :)
contains
  subroutine setup(n, seed) bind(c)
    integer(8), value :: n, seed
    x => matrix(side_of(n), side_of(n))
    w => matrix(side_of(n), side_of(n))
    rhs => matrix(side_of(n), side_of(n))
  end subroutine

  subroutine run() bind(c)
    call line_solve(size(x, 1), x, w, rhs)
  end subroutine
end module
