! The city-block distance between all pairs of columns, in array syntax.
module kernel
  implicit none
contains
  subroutine column_distances(d, x)
    real(8), intent(out) :: d(:, :)
    real(8), intent(in) :: x(:, :)
    integer :: i, j
    do j = 1, size(d, 2)
      do i = 1, size(d, 1)
        d(i, j) = sum(abs(x(:, i) - x(:, j)))
      end do
    end do
  end subroutine
end module

module driver
  use harness
  use kernel
  real(8), pointer :: d(:, :), x(:, :)
contains
  subroutine setup(n, seed) bind(c)
    integer(8), value :: n, seed
    d => matrix(side_of(n), side_of(n))
    x => matrix(side_of(n), side_of(n))
  end subroutine

  subroutine run() bind(c)
    call column_distances(d, x)
  end subroutine
end module
